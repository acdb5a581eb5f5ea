# Three cameras on two GPUs.
image: registry.example.com/gst-cudafilters:1

server:
  user: nvr
  password: "change-me"

defaults:
  bitrate: 2500
  substream: 640x360@5

groups:
  house:
    cameras:
      door:
        source: rtsp://192.0.2.10/stream
        user: admin
        password: "any#text@as/it is"
        cudabm3d.strength: 1.5
      yard:
        source: rtsp://192.0.2.11/stream
        regions: 0,0,400,300; 1200,500,1800,560,1500,1000
        regions-size: 1920x1080
  street:
    cameras:
      gate:
        source: rtsp://192.0.2.12/stream
        hide-people: true
