check_dep = dependency('gstreamer-check-1.0', required: get_option('tests'), include_type: 'system')
if not check_dep.found()
  subdir_done()
endif

test_args = ['-DHAVE_CUDA=@0@'.format(have_cuda.to_int())]
test_deps = [kernels_dep, gst_deps, check_dep]
support = static_library('support',
  'reference/bm3d.cpp',
  'support/picture.cpp',
  'support/resident.cpp',
  'support/suite.cpp',
  planes_source,
  cpp_args: test_args,
  dependencies: test_deps)
support_dep = declare_dependency(link_with: support, dependencies: test_deps, compile_args: test_args)

executable('bench-kernels', 'bench/kernels.cpp', dependencies: support_dep)
executable('kernels-bm3d', 'kernels/bm3d.cpp', dependencies: support_dep)
