support_sources = files(
  have_cuda ? 'gpu.cpp' : 'gpu_absent.cpp',
  'harness.cpp',
  'picture.cpp',
  'resident.cpp',
  'suite.cpp',
) + planes_source
