project('gst-cudafilters', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  # GStreamer does not look for plugins under /usr/local.
  default_options: ['prefix=/usr', 'cpp_std=c++20', 'buildtype=release', 'warning_level=2'])

cpp = meson.get_compiler('cpp')
root = include_directories('.')

# Headers of dependencies count as the system's, which keeps their warnings out of ours.
gst_deps = []
foreach name : ['gstreamer-1.0', 'gstreamer-base-1.0', 'gstreamer-video-1.0']
  gst_deps += dependency(name, version: '>= 1.22', include_type: 'system')
endforeach

subdir('kernels')
subdir('gst')
subdir('tools')
subdir('examples')
if get_option('tests').allowed()
  subdir('tests')
endif

summary({
  'CPU back end': true,
  'CUDA back end': have_cuda ? 'CUDA @0@ for sm_@1@, and compute_75 PTX'.format(
    cuda_version, ', sm_'.join(cuda_architectures)) : 'NOT BUILT: ' + why_no_cuda,
  'model=people': have_people ? 'exported from OpenCV' : 'NOT BUILT: Python has no cv2 with HOGDescriptor',
  'cudafilters-restream': rtsp_server_dep.found() ? 'YES' : 'NOT BUILT: gst-rtsp-server was not found',
}, bool_yn: true)
