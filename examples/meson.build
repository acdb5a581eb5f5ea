gst_app_dep = dependency('gstreamer-app-1.0', include_type: 'system')
rtsp_server_dep = dependency('gstreamer-rtsp-server-1.0', required: false, include_type: 'system')
if rtsp_server_dep.found()
  subdir('restream')
endif

if have_cuda
  executable('device-frames', 'embedding/device_frames.cpp',
    cpp_args: cuda_include_args,
    dependencies: [gst_deps, gst_app_dep, gst_cuda_dep])
endif
