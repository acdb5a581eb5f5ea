plugin_sources = files(
  'base/analytics.cpp',
  'base/caps.cpp',
  'base/colour.cpp',
  'base/errors.cpp',
  'base/filter.cpp',
  'base/negotiation.cpp',
  'base/properties.cpp',
  'base/runner.cpp',
  'base/search_mark.cpp',
  'base/streaming.cpp',
  'blur/element.cpp',
  'blur/frame_mask.cpp',
  'blur/mask.cpp',
  'blur/processor.cpp',
  'blur/settings.cpp',
  'blur/warnings.cpp',
  'bm3d/element.cpp',
  'bm3d/processor.cpp',
  'bm3d/settings.cpp',
  'hog/caps.cpp',
  'hog/descriptor_pool.cpp',
  'hog/element.cpp',
  'hog/metas.cpp',
  'hog/processor.cpp',
  'hog/settings.cpp',
  'memory/allocation.cpp',
  'memory/frame.cpp',
  'memory/host_pool.cpp',
  'plugin.cpp',
)
planes_source = files('memory/planes.cpp')
model_sources = files('hog/model_file.cpp', 'hog/model_syntax.cpp')
yaml_dep = dependency('yaml-0.1', include_type: 'system')
plugin_deps = [kernels_dep, gst_deps, dependency('dl'), yaml_dep]

subdir('hog/people')

if have_cuda
  gst_cuda_dep = declare_dependency(compile_args: '-DGST_USE_UNSTABLE_API',
    dependencies: dependency('gstreamer-cuda-1.0', version: '>= 1.22', include_type: 'system'))
  plugin_sources += files('memory/device.cpp')
  plugin_deps += gst_cuda_dep
else
  plugin_sources += files('memory/device_absent.cpp')
endif

plugin = shared_library('gstcudafilters', plugin_sources, planes_source, model_sources,
  cpp_args: [
    '-DPACKAGE="@0@"'.format(meson.project_name()),
    '-DVERSION="@0@"'.format(meson.project_version()),
  ],
  dependencies: plugin_deps,
  gnu_symbol_visibility: 'inlineshidden',
  # GStreamer brings in libunwind. With a shared C++ runtime that was loaded before it, as OpenCV's
  # Python module does, an exception would begin in one unwinder and crash in the other.
  link_args: [
    cpp.get_supported_link_arguments('-static-libstdc++', '-static-libgcc'),
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  ],
  link_depends: 'exports.map',
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0')
plugin_dir = meson.current_build_dir()
