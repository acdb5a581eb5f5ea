support_sources = files(
  have_cuda ? 'gpu.cpp' : 'gpu_absent.cpp',
  'picture.cpp',
  'resident.cpp',
  'rig.cpp',
  'suite.cpp',
) + planes_source
