kernel_sources += files(
  'blur.cpp',
  'filter.cpp',
  'mask.cpp',
  'painter.cpp',
  'parse.cpp',
  'regions.cpp',
  'cpu/engine.cpp',
  'cpu/passes.cpp',
  'cpu/real.cpp',
  'cpu/integer.cpp',
)
cuda_host_sources += files(
  'cuda/engine.cpp',
  'cuda/tensor.cpp',
)
cuda_device_sources += [
  'blur/cuda/direct.cu',
  'blur/cuda/paint.cu',
  'blur/cuda/resampled.cu',
  'blur/cuda/integer.cu',
]
