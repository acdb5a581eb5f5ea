kernel_sources += files(
  'grouping.cpp',
  'hog.cpp',
  'pyramid.cpp',
  'source.cpp',
  'tables.cpp',
  'cover/absorber.cpp',
  'cover/background.cpp',
  'cover/blobs.cpp',
  'cover/boxes.cpp',
  'cover/candidates.cpp',
  'cover/cover.cpp',
  'cover/foreground.cpp',
  'cover/light.cpp',
  'cover/registration.cpp',
  'cover/thumbnail.cpp',
  'cover/tracker.cpp',
  'cpu/blocks.cpp',
  'cpu/describer.cpp',
  'cpu/scanner.cpp',
  'cpu/windows.cpp',
)
cuda_host_sources += files(
  'cuda/describer.cpp',
  'cuda/scanner.cpp',
)
cuda_device_sources += [
  'hog/cover/launches.cpp',
  'hog/cuda/general.cu',
  'hog/cuda/glyphs.cu',
  'hog/cuda/resize.cu',
  'hog/cuda/score.cu',
  'hog/cuda/standard.cu',
]
cuda_absent_sources += files('cover/launches.cpp', 'cuda/absent.cpp')
