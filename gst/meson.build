plugin_sources = files(
  'allocation.cpp',
  'blur.cpp',
  'blur_mask.cpp',
  'bm3d.cpp',
  'caps.cpp',
  'colour.cpp',
  'filter.cpp',
  'frame.cpp',
  'host_pool.cpp',
  'plugin.cpp',
  'runner.cpp',
)
planes_source = files('planes.cpp')
plugin_deps = [kernels_dep, gst_deps]

if have_cuda
  gst_cuda_dep = declare_dependency(compile_args: '-DGST_USE_UNSTABLE_API',
    dependencies: dependency('gstreamer-cuda-1.0', version: '>= 1.22', include_type: 'system'))
  plugin_sources += files('device.cpp')
  plugin_deps += gst_cuda_dep
else
  plugin_sources += files('device_absent.cpp')
endif

plugin = shared_library('gstcudafilters', plugin_sources, planes_source,
  cpp_args: [
    '-DPACKAGE="@0@"'.format(meson.project_name()),
    '-DVERSION="@0@"'.format(meson.project_version()),
  ],
  dependencies: plugin_deps,
  gnu_symbol_visibility: 'inlineshidden',
  # The application may have a CUDA runtime of its own.
  link_args: '-Wl,--exclude-libs,ALL',
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0')
plugin_dir = meson.current_build_dir()
