configure_file(output: 'version.h',
  configuration: {'PROJECT_VERSION': '"@0@"'.format(meson.project_version())})

codec_parsers_dep = declare_dependency(compile_args: '-DGST_USE_UNSTABLE_API',
  dependencies: dependency('gstreamer-codecparsers-1.0', include_type: 'system'))
tools_common_deps = [gst_deps, gio_dep, codec_parsers_dep, dependency('dl'), dependency('threads')]
tools_common = static_library('tools-common',
  'codecs.cpp',
  'failure.cpp',
  'filter_checks.cpp',
  'filter_settings.cpp',
  'filters.cpp',
  'full_range.cpp',
  'gpus.cpp',
  'log.cpp',
  'noisy_frame.cpp',
  'orientation.cpp',
  'pipeline.cpp',
  'property.cpp',
  'setting.cpp',
  'turnstile.cpp',
  include_directories: root,
  dependencies: tools_common_deps,
  override_options: as_one_file,
  build_by_default: false)
tools_common_dep = declare_dependency(link_with: tools_common, include_directories: root,
  dependencies: tools_common_deps)
