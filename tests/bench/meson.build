bench_sources = files('timing.cpp')
bench_deps = [support_dep]
if have_cuda
  have_npp = cpp.has_header('npp.h', args: cuda_include_args)
  foreach name : have_npp ? ['nppif', 'nppc'] : []
    bench_deps += cpp.find_library(name, dirs: cuda_library_dirs)
  endforeach
  bench_sources += custom_target(input: 'peers.cu', output: 'peers.o', depfile: 'peers.d',
    command: [nvcc, nvcc_arguments])
  bench_sources += files(have_npp ? 'npp.cpp' : 'npp_absent.cpp')
endif
timing = static_library('timing', bench_sources, dependencies: bench_deps)

foreach name : ['blur', 'bm3d', 'hog', 'pipeline']
  executable('bench-' + name, name + '.cpp', link_with: timing, dependencies: bench_deps)
endforeach
