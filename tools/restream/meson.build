restream_deps = [gst_deps, gst_app_dep, rtsp_server_dep, gio_dep, dependency('threads'),
  dependency('gstreamer-sdp-1.0', include_type: 'system')]

restream = executable('cudafilters-restream',
  'broadcast.cpp',
  'camera.cpp',
  'codecs.cpp',
  'command_line.cpp',
  'connection.cpp',
  'failure.cpp',
  'filter_checks.cpp',
  'filters.cpp',
  'gpus.cpp',
  'main.cpp',
  'pipeline.cpp',
  'property.cpp',
  'retry.cpp',
  'server.cpp',
  'slate.cpp',
  'source.cpp',
  config_sources,
  include_directories: root,
  dependencies: restream_deps,
  install: true)

configure_file(input: 'cudafilters-restream.service.in', output: '@BASENAME@',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')},
  install_dir: 'lib/systemd/system')
install_data('cudafilters-restream.conf',
  install_dir: get_option('datadir') / meson.project_name())
