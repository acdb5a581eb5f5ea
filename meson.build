project('gst-cudafilters', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  # GStreamer does not look for plugins under /usr/local.
  default_options: ['prefix=/usr', 'cpp_std=c++20', 'buildtype=release', 'warning_level=2'])

cpp = meson.get_compiler('cpp')
fs = import('fs')
root = include_directories('.')

# For targets of many small sources, where parsing headers takes most of the time to compile. The
# sources then share one anonymous namespace, so the names in it must differ.
as_one_file = ['unity=on', 'unity_size=32']

# Headers of dependencies count as the system's, which keeps their warnings out of ours.
gst_deps = []
foreach name : ['gstreamer-1.0', 'gstreamer-base-1.0', 'gstreamer-video-1.0']
  gst_deps += dependency(name, version: '>= 1.22', include_type: 'system')
endforeach

# bootstrap unpacks gst-plugins-bad's headers here, because installing them would install all of OpenCV.
gst_bad_headers = meson.project_source_root() / '.deps/gstreamer-bad/usr/include/gstreamer-1.0'
foreach name : fs.is_dir(gst_bad_headers) ? ['codecparsers', 'cuda'] : []
  meson.override_dependency('gstreamer-@0@-1.0'.format(name), declare_dependency(
    version: gst_deps[0].version(),
    compile_args: ['-isystem', gst_bad_headers],
    link_args: '-l:libgst@0@-1.0.so.0'.format(name),
    dependencies: [gst_deps, dependency('gmodule-no-export-2.0', include_type: 'system')]))
endforeach

subdir('kernels')
subdir('gst')
subdir('tools')
subdir('examples')
if get_option('tests').allowed()
  subdir('tests')
endif

summary({
  'CPU back end': 'for ' + cpu_targets,
  'CUDA back end': have_cuda ? 'CUDA @0@ for @1@'.format(
    cuda_version, ', '.join(cuda_architectures + 'compute_75 PTX')) : 'NOT BUILT: ' + why_no_cuda,
  'model=people': have_people ? 'exported from OpenCV' : 'NOT BUILT: Python has no cv2 with HOGDescriptor',
  'cudafilters-denoise': missing_for_denoise ? 'NOT BUILT: it lacks a library that tools/denoise/meson.build names' : 'YES',
  'cudafilters-restream': have_restreamer ? 'YES' : 'NOT BUILT: it needs gst-rtsp-server, libsoup 3.2 and json-glib',
})
