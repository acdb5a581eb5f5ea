# docker compose -f compose.yaml -f gpu.yaml up. It needs the NVIDIA Container Toolkit.
services:
  restream:
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu, compute, video, utility]
