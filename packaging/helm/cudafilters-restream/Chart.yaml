apiVersion: v2
name: cudafilters-restream
description: Denoised and masked RTSP cameras, in groups that each have a GPU
type: application
version: 0.1.0
