shared_library('gststandinnvcodec', 'plugin.cpp',
  dependencies: [gst_deps, dependency('gstreamer-gl-1.0', include_type: 'system')])
