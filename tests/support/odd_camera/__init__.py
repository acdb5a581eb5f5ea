"""A camera on loopback that keeps to RTSP and RTP, except for one habit of a real camera."""
