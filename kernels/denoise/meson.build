kernel_sources += files(
  'pipeline.cpp',
  'bm3d/fitted.cpp',
  'bm3d/passes.cpp',
  'bm3d/plan.cpp',
  'bm3d/transform.cpp',
  'bm3d/camera/cleaner.cpp',
  'bm3d/cpu/engine.cpp',
  'bm3d/cpu/filter_far.cpp',
  'bm3d/cpu/filter_near.cpp',
  'bm3d/cpu/finish.cpp',
  'bm3d/cpu/fourier.cpp',
  'bm3d/cpu/match.cpp',
  'bm3d/cpu/passes.cpp',
  'bm3d/cpu/prepare.cpp',
  'bm3d/cpu/shrinker.cpp',
)
cuda_host_sources += files(
  'bm3d/cuda/matrices.cpp',
  'bm3d/cuda/passes.cpp',
  'bm3d/cuda/tiling.cpp',
)
cuda_device_sources += [
  'denoise/bm3d/cuda/engine.cu',
  'denoise/bm3d/cuda/filter_far.cu',
  'denoise/bm3d/cuda/filter_near.cu',
  'denoise/bm3d/cuda/finish.cu',
  'denoise/bm3d/cuda/fourier.cu',
  'denoise/bm3d/cuda/match.cu',
  'denoise/bm3d/cuda/prepare.cu',
]
