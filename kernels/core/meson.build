cuda_host_sources += files(
  'cuda/fft.cpp',
  'cuda/runtime.cpp',
)
cuda_device_sources += [
  'core/cuda/probe.cu',
]
