reference_sources = files(
  'blur.cpp',
  'bm3d.cpp',
  'bm3d_filter.cpp',
  'bm3d_match.cpp',
  'hog.cpp',
  'motion.cpp',
  'noise.cpp',
  'noise_patches.cpp',
  'noise_statistics.cpp',
  'regions.cpp',
  'temporal.cpp',
)
