kernel_sources += files(
  'blend/blender.cpp',
  'bm3d/bm3d.cpp',
  'bm3d/coarse_scale.cpp',
  'bm3d/cpu/engine.cpp',
  'bm3d/cpu/filter.cpp',
  'bm3d/cpu/group_filter.cpp',
  'bm3d/cpu/match.cpp',
  'bm3d/cpu/normalise.cpp',
  'bm3d/cpu/prepare.cpp',
  'bm3d/cpu/tiled_engine.cpp',
  'bm3d/curves.cpp',
  'bm3d/engine.cpp',
  'bm3d/plan.cpp',
  'bm3d/transform.cpp',
  'bm3d/wide/cpu/aggregate.cpp',
  'bm3d/wide/cpu/engine.cpp',
  'bm3d/wide/cpu/filter.cpp',
  'bm3d/wide/cpu/fourier.cpp',
  'bm3d/wide/wide.cpp',
  'convert/convert.cpp',
  'cpu/regions.cpp',
  'fitted.cpp',
  'noise/cpu/spectra.cpp',
  'noise/estimator.cpp',
  'noise/profiler.cpp',
  'pipeline.cpp',
  'temporal/cpu/merge.cpp',
  'temporal/filter.cpp',
  'temporal/motion.cpp',
)
cuda_host_sources += files(
  'bm3d/cuda/matrices.cpp',
  'bm3d/cuda/tiled_engine.cpp',
  'bm3d/cuda/tiling.cpp',
  'bm3d/wide/cuda/cufft.cpp',
  'bm3d/wide/cuda/engine.cpp',
)
cuda_device_sources += [
  'denoise/bm3d/cuda/filter.cu',
  'denoise/bm3d/cuda/match.cu',
  'denoise/bm3d/cuda/normalise.cu',
  'denoise/bm3d/cuda/prepare.cu',
  'denoise/bm3d/wide/cuda/filter.cu',
  'denoise/bm3d/wide/cuda/fourier.cu',
  'denoise/bm3d/wide/cuda/match.cu',
  'denoise/bm3d/wide/cuda/normalise.cu',
  'denoise/noise/cuda/spectra.cu',
  'denoise/temporal/cuda/merge.cu',
]
cuda_absent_sources += files('bm3d/cuda/absent.cpp', 'bm3d/wide/cuda/absent.cpp',
  'noise/cuda/absent.cpp', 'temporal/cuda/absent.cpp')

# kernels/core/cuda/for_each.h says why either compiler takes these.
foreach stage : ['blend', 'bm3d', 'convert', 'noise', 'temporal']
  cuda_device_sources += 'denoise' / stage / 'launches.cpp'
  cuda_absent_sources += files(stage / 'launches.cpp')
endforeach
