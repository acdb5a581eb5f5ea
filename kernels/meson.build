subdir('core/cuda')

# Each folder adds its own. The sources for nvcc are paths from here, which name their objects.
kernel_sources = []
cuda_host_sources = []
cuda_device_sources = []
cuda_absent_sources = []
foreach folder : ['core', 'draw', 'blur', 'denoise', 'hog']
  subdir(folder)
endforeach

highway = dependency('libhwy', version: '>= 1.0.3', include_type: 'system')
# Vectors of no fixed length cannot be kept in arrays.
hwy_args = '-DHWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)'
cpu_targets = 'every instruction set'
if get_option('cpu_targets') == 'native'
  best = cpp.run('''#include <hwy/targets.h>
    #include <cstdio>
    int main() {
      const long long best = hwy::SupportedAndGeneratedTargets().front();
      std::printf("%s %lld", hwy::TargetName(best), best | HWY_STATIC_TARGET);
    }''', args: hwy_args, dependencies: highway, name: 'best instruction set').stdout().split()
  cpu_targets = best[0] + ', and the baseline'
  # Compilers differ in which portable target is their baseline, and clang-tidy reads these flags too.
  hwy_args = '-DHWY_DISABLED_TARGETS=(~(@0@LL|HWY_SCALAR|HWY_EMU128))'.format(best[1])
endif
# With threads here, builds with and without CUDA have the same flags, and ccache serves both.
kernel_deps = [
  declare_dependency(compile_args: hwy_args, dependencies: highway),
  dependency('tbb', include_type: 'system'),
  dependency('threads'),
]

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

# A library of its own, so that CUDA's flags stay off the sources that every build has.
if have_cuda
  cuda_sources = cuda_host_sources
  foreach source : cuda_device_sources
    cuda_sources += custom_target(input: source, output: source.underscorify() + '.o',
      depfile: source.underscorify() + '.d', command: [nvcc, nvcc_arguments])
  endforeach
  kernel_deps += cudart_dep
else
  cuda_sources = cuda_absent_sources
endif
cuda_kernels = static_library('cuda-kernels', cuda_sources,
  cpp_args: math_args, kwargs: library_args + {'dependencies': kernel_deps})

kernels = static_library('kernels', kernel_sources,
  link_whole: [unfused, cuda_kernels], cpp_args: math_args, kwargs: library_args)
kernels_dep = declare_dependency(link_with: kernels, dependencies: kernel_deps,
  include_directories: root)

# For denoise/fit/defaults.py.
shared_module('probe', 'denoise/fit/probe.cpp', cpp_args: math_args, dependencies: kernels_dep,
  build_by_default: get_option('tests').allowed())
