mqtt:
  enabled: false

record:
  enabled: true

# This matches the substream in ../restream/cameras.conf, so Frigate scales nothing.
detect:
  enabled: true
  width: 640
  height: 360
  fps: 5

cameras:
  door:
    ffmpeg:
      input_args: preset-rtsp-restream
      inputs:
        - path: rtsp://restream:8554/door
          roles: [record]
        - path: rtsp://restream:8554/door/sub
          roles: [detect]
