denoise_video = static_library('denoise-video',
  'video.cpp',
  dependencies: [denoise_core_dep, video_libraries],
  override_options: as_one_file)
denoise_video_dep = declare_dependency(link_with: denoise_video,
  dependencies: [denoise_core_dep, video_libraries])
