# The restreamer between the cameras and Frigate, on the CPU. gpu.yaml adds a GPU.
name: cameras

services:
  restream:
    image: localhost/gst-cudafilters
    pull_policy: never
    restart: unless-stopped
    # The owner of restream/cameras.conf, so that nobody else need be able to read it.
    user: ${RESTREAM_USER:-10001:10001}
    # A mount of the file alone would keep the old text after an editor had replaced it.
    volumes:
      - ./restream:/config:ro
    # Only the web page is published, and only to this machine. Frigate is on the same network.
    ports:
      - 127.0.0.1:8080:8080
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true

  frigate:
    image: ghcr.io/blakeblackshear/frigate:stable
    restart: unless-stopped
    depends_on:
      - restream
    stop_grace_period: 30s
    shm_size: 256mb
    volumes:
      - ./frigate:/config
      - recordings:/media/frigate
    tmpfs:
      - /tmp/cache:size=1g
    ports:
      - 8971:8971

volumes:
  recordings:
