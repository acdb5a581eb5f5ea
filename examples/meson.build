if have_cuda
  executable('device-frames', 'embedding/device_frames.cpp',
    cpp_args: cuda_include_args,
    dependencies: [gst_deps, gst_app_dep, gst_cuda_dep])
endif
