kernel_sources += files(
  'cpu/rects.cpp',
  'draw.cpp',
  'surface.cpp',
)
cuda_device_sources += ['draw/cuda/rects.cu']
cuda_absent_sources += files('cuda/absent.cpp')
