shared_library('gststandinnvcodec', 'plugin.cpp', dependencies: gst_deps)
