shared_library('gststandinnvcodec', 'encoder_properties.cpp', 'plugin.cpp',
  include_directories: include_directories('../..'),
  dependencies: [gst_deps, dependency('gstreamer-gl-1.0', include_type: 'system')])
