tools_common_deps = [gst_deps, gio_dep]
tools_common = static_library('tools-common',
  'codecs.cpp',
  'failure.cpp',
  'filter_checks.cpp',
  'filter_settings.cpp',
  'filters.cpp',
  'gpus.cpp',
  'orientation.cpp',
  'pipeline.cpp',
  'property.cpp',
  'setting.cpp',
  include_directories: root,
  dependencies: tools_common_deps,
  override_options: as_one_file,
  build_by_default: false)
tools_common_dep = declare_dependency(link_with: tools_common, include_directories: root,
  dependencies: tools_common_deps)
