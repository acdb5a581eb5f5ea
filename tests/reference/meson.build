reference_sources = files(
  'blur.cpp',
  'bm3d.cpp',
  'bm3d_filter.cpp',
  'bm3d_match.cpp',
  'bm3d_motion.cpp',
  'bm3d_video.cpp',
  'hog.cpp',
)
