kernel_sources += files(
  'blur.cpp',
  'filter.cpp',
  'mask.cpp',
  'parse.cpp',
  'placement.cpp',
  'regions.cpp',
  'surface_blurrer.cpp',
  'unpacked.cpp',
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
  'blur/cuda/resampled.cu',
  'blur/cuda/integer.cu',
  'blur/launches.cpp',
]
cuda_absent_sources += files('cuda/absent.cpp', 'launches.cpp')
