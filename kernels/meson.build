subdir('core/cuda')

# Each folder adds its own. The sources for nvcc are paths from here, which name their objects.
kernel_sources = []
cuda_host_sources = []
cuda_device_sources = []
foreach folder : ['core', 'blur', 'denoise', 'hog']
  subdir(folder)
endforeach

# Vectors of no fixed length cannot be kept in arrays.
hwy_dep = declare_dependency(
  compile_args: '-DHWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)',
  dependencies: dependency('libhwy', version: '>= 1.0.3', include_type: 'system'))
kernel_deps = [hwy_dep, dependency('tbb', include_type: 'system')]

if have_cuda
  kernel_sources += cuda_host_sources
  foreach source : cuda_device_sources
    kernel_sources += custom_target(input: source, output: source.underscorify() + '.o',
      depfile: source.underscorify() + '.d', command: [nvcc, nvcc_arguments])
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
