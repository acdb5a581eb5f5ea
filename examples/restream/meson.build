restream_deps = [gst_deps, gst_app_dep, rtsp_server_dep, dependency('threads')]
foreach name : ['gio-2.0', 'gstreamer-sdp-1.0']
  restream_deps += dependency(name, include_type: 'system')
endforeach

restream = executable('cudafilters-restream',
  'broadcast.cpp',
  'camera.cpp',
  'codecs.cpp',
  'command_line.cpp',
  'config.cpp',
  'connection.cpp',
  'filters.cpp',
  'gpus.cpp',
  'key_file.cpp',
  'main.cpp',
  'pipeline.cpp',
  'retry.cpp',
  'server.cpp',
  'setting.cpp',
  'slate.cpp',
  'source.cpp',
  include_directories: root,
  dependencies: restream_deps,
  install: true)

configure_file(input: 'cudafilters-restream.service.in', output: '@BASENAME@',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')},
  install_dir: 'lib/systemd/system')
install_data('cudafilters-restream.conf',
  install_dir: get_option('datadir') / meson.project_name())
