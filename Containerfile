# The plugin and its programs, on Debian. docs/deploying.md says how to build and run it.
ARG BASE=docker.io/library/debian:12-slim

FROM $BASE AS build
# CUDA 12.8 has machine code for every GPU up to the RTX 50, and that code runs on driver 525.
ARG DRIVER_CUDA=12.8
ARG MESON_OPTIONS=
WORKDIR /source
COPY . .
# The option makes a failed download of the toolkit an error, and not an image that ignores GPUs.
RUN packaging/deb -Dcuda=enabled $MESON_OPTIONS \
    && mkdir /package && mv build-deb/*.deb /package

# GStreamer compiles cudascale's kernels with NVRTC. A driver refuses the output of an NVRTC that is
# newer than itself, so this is the release that goes with driver 525.
RUN /usr/bin/python3 -m pip install --quiet --no-deps --target /wheel \
        nvidia-cuda-nvrtc-cu12==12.0.140 \
    && install -D -m 644 -t /nvrtc/lib /wheel/nvidia/cuda_nvrtc/lib/libnvrtc*.so.* \
    && ln -s libnvrtc.so.12 /nvrtc/lib/libnvrtc.so \
    && install -D -m 644 /wheel/*.dist-info/License.txt /nvrtc/share/doc/nvrtc/copyright

FROM $BASE
COPY --from=build /nvrtc /usr/local
RUN --mount=type=bind,from=build,source=/package,target=/package \
    apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
        /package/*.deb ca-certificates curl gstreamer1.0-tools >/dev/null \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb \
    && ldconfig \
    && useradd --uid 10001 --no-create-home --home-dir /tmp cudafilters

# Without `video`, NVIDIA's container runtime leaves out the libraries of NVDEC and NVENC.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,video,utility
# Nobody can write to this path, so each start looks at the plugins anew. A registry that was saved
# while there was no GPU would hide the GPU's codecs.
ENV GST_REGISTRY=/dev/null/registry.bin
# CUDA keeps its compiled kernels under HOME, if it can write there.
ENV HOME=/tmp

# Kubernetes can tell only from a number that the user is not root.
USER 10001:10001
WORKDIR /
EXPOSE 8554 8080
HEALTHCHECK --interval=10s --start-period=60s \
    CMD ["curl", "--fail", "--silent", "--show-error", "--noproxy", "*", "http://127.0.0.1:8080/healthz"]
ENTRYPOINT ["cudafilters-restream", "--http-port=8080"]
CMD ["--config=/config/cameras.conf"]
