subdir('core/cuda')

kernel_sources = files(
  'blur/blur.cpp',
  'blur/filter.cpp',
  'blur/mask.cpp',
  'blur/painter.cpp',
  'blur/parse.cpp',
  'blur/regions.cpp',
  'blur/cpu/engine.cpp',
  'blur/cpu/passes.cpp',
  'blur/cpu/real.cpp',
  'blur/cpu/integer.cpp',
  'denoise/pipeline.cpp',
  'denoise/bm3d/fitted.cpp',
  'denoise/bm3d/passes.cpp',
  'denoise/bm3d/plan.cpp',
  'denoise/bm3d/transform.cpp',
  'denoise/bm3d/camera/cleaner.cpp',
  'denoise/bm3d/cpu/engine.cpp',
  'denoise/bm3d/cpu/filter_far.cpp',
  'denoise/bm3d/cpu/filter_near.cpp',
  'denoise/bm3d/cpu/finish.cpp',
  'denoise/bm3d/cpu/fourier.cpp',
  'denoise/bm3d/cpu/match.cpp',
  'denoise/bm3d/cpu/passes.cpp',
  'denoise/bm3d/cpu/prepare.cpp',
  'denoise/bm3d/cpu/shrinker.cpp',
  'hog/grouping.cpp',
  'hog/hog.cpp',
  'hog/pyramid.cpp',
  'hog/source.cpp',
  'hog/tables.cpp',
  'hog/cpu/blocks.cpp',
  'hog/cpu/describer.cpp',
  'hog/cpu/scanner.cpp',
  'hog/cpu/windows.cpp',
)
# Vectors of no fixed length cannot be kept in arrays.
hwy_dep = declare_dependency(
  compile_args: '-DHWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)',
  dependencies: dependency('libhwy', version: '>= 1.0.3', include_type: 'system'))
kernel_deps = [hwy_dep, dependency('tbb', include_type: 'system')]

if have_cuda
  kernel_sources += files(
    'blur/cuda/engine.cpp',
    'blur/cuda/tensor.cpp',
    'denoise/bm3d/cuda/matrices.cpp',
    'denoise/bm3d/cuda/passes.cpp',
    'denoise/bm3d/cuda/tiling.cpp',
    'core/cuda/fft.cpp',
    'core/cuda/runtime.cpp',
    'hog/cuda/describer.cpp',
    'hog/cuda/scanner.cpp',
  )
  foreach source : [
    'blur/cuda/direct.cu',
    'blur/cuda/paint.cu',
    'blur/cuda/resampled.cu',
    'blur/cuda/integer.cu',
    'denoise/bm3d/cuda/engine.cu',
    'denoise/bm3d/cuda/filter_far.cu',
    'denoise/bm3d/cuda/filter_near.cu',
    'denoise/bm3d/cuda/finish.cu',
    'denoise/bm3d/cuda/fourier.cu',
    'denoise/bm3d/cuda/match.cu',
    'denoise/bm3d/cuda/prepare.cu',
    'core/cuda/probe.cu',
    'hog/cuda/general.cu',
    'hog/cuda/glyphs.cu',
    'hog/cuda/resize.cu',
    'hog/cuda/score.cu',
    'hog/cuda/standard.cu',
  ]
    kernel_sources += custom_target(input: source, output: source.underscorify() + '.o',
      depfile: source.underscorify() + '.d', command: nvcc_command)
  endforeach
  kernel_deps += cudart_dep
else
  kernel_sources += files('core/cuda/absent.cpp')
endif

library_args = {
  'dependencies': kernel_deps,
  'include_directories': root,
  'gnu_symbol_visibility': 'hidden',
}
# Nothing here reads errno or floating-point flags, and keeping them up stops vectorisation.
math_args = ['-fno-math-errno', '-fno-trapping-math']
# Wide vectors are passed only to inline functions, so their calling convention does not matter.
math_args += cpp.get_supported_arguments('-Wno-psabi')
# Or else every vector is a variable on the stack, with checks round it.
if get_option('b_sanitize').contains('address')
  math_args += ['-O2', '-fno-sanitize-address-use-after-scope']
endif
# Fused multiply-adds would break near ties between colour channels otherwise than OpenCV does.
unfused = static_library('unfused', 'hog/cpu/votes.cpp',
  cpp_args: [math_args, '-ffp-contract=off'], kwargs: library_args)
kernels = static_library('kernels', kernel_sources,
  link_whole: unfused, cpp_args: math_args, kwargs: library_args)
kernels_dep = declare_dependency(link_with: kernels, dependencies: kernel_deps,
  include_directories: root)
