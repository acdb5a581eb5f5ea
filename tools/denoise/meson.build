video_libraries = []
foreach name : ['libavcodec', 'libavformat', 'libavutil', 'libswscale', 'ogg']
  video_libraries += dependency(name, required: false, include_type: 'system')
endforeach

photo_libraries = []
foreach name : ['libexif', 'libjpeg', 'libpng', 'libwebp', 'libwebpmux']
  photo_libraries += dependency(name, required: false, include_type: 'system')
endforeach
# From this version on, each open file has its own error handlers.
photo_libraries += dependency('libtiff-4', version: '>= 4.5', required: false,
  include_type: 'system')

missing_for_denoise = false
foreach library : video_libraries + photo_libraries
  missing_for_denoise = missing_for_denoise or not library.found()
endforeach
if missing_for_denoise
  subdir_done()
endif

denoise_core = static_library('denoise-core', 'filters.cpp', 'options.cpp', 'output_file.cpp',
  'report.cpp', dependencies: [tools_common_dep, gst_app_dep], override_options: as_one_file)
denoise_core_dep = declare_dependency(link_with: denoise_core,
  dependencies: [tools_common_dep, gst_app_dep])

subdir('photo')
subdir('video')

denoise = executable('cudafilters-denoise', 'comparison.cpp', 'console.cpp', 'folder.cpp',
  'main.cpp', 'run.cpp', 'tally.cpp', dependencies: [denoise_photo_dep, denoise_video_dep],
  override_options: as_one_file, install: true)
