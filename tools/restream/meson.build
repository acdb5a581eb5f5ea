# The fuzz target needs only this part, which builds without gst-rtsp-server.
restream_config = static_library('restream-config',
  'config/command_line.cpp',
  'config/config.cpp',
  'config/entry.cpp',
  'config/key_file.cpp',
  'config/masks.cpp',
  'config/source.cpp',
  dependencies: tools_common_dep,
  override_options: as_one_file,
  build_by_default: false)
restream_config_dep = declare_dependency(link_with: restream_config, dependencies: tools_common_dep)

if not have_restreamer
  subdir_done()
endif

subdir('http')

restream_deps = [restream_config_dep, restream_http_dep, gst_app_dep, rtsp_server_dep]
foreach name : ['rtp', 'rtsp', 'sdp']
  restream_deps += dependency('gstreamer-@0@-1.0'.format(name), include_type: 'system')
endforeach
restream_library = static_library('restream',
  'ingest/camera.cpp',
  'ingest/connection.cpp',
  'ingest/encoder.cpp',
  'ingest/filter_stage.cpp',
  'ingest/retry.cpp',
  'ingest/rtsp/authenticator.cpp',
  'ingest/rtsp/certificate.cpp',
  'ingest/rtsp/description.cpp',
  'ingest/rtsp/dialogue.cpp',
  'ingest/rtsp/failure.cpp',
  'ingest/rtsp/repair.cpp',
  'ingest/rtsp/rtsp_source.cpp',
  'ingest/source.cpp',
  'ingest/stats.cpp',
  'ingest/wanted_filters.cpp',
  'ingest/watchdog.cpp',
  'outputs/admission.cpp',
  'outputs/gapless_audio.cpp',
  'outputs/payloader_bin.cpp',
  'outputs/publish_sink.cpp',
  'outputs/publisher.cpp',
  'outputs/rtsp_client.cpp',
  'outputs/rtsp_factory.cpp',
  'outputs/rtsp_server.cpp',
  'reload/files.cpp',
  'reload/loader.cpp',
  'reload/reloader.cpp',
  'reload/write_watch.cpp',
  'service.cpp',
  'stream/audio.cpp',
  'stream/preview.cpp',
  'stream/slate.cpp',
  'stream/stream.cpp',
  override_options: as_one_file,
  dependencies: restream_deps)
restream_dep = declare_dependency(link_with: restream_library, dependencies: restream_deps)

restream = executable('cudafilters-restream', 'gpu_watch.cpp', 'main.cpp', 'stop_signals.cpp',
  override_options: as_one_file,
  dependencies: restream_dep, install: true)

configure_file(input: 'cudafilters-restream.service.in', output: '@BASENAME@',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')},
  install_dir: 'lib/systemd/system')
install_data('cudafilters-restream-reload.path', 'cudafilters-restream-reload.service',
  install_dir: 'lib/systemd/system')
install_data('cudafilters-restream.conf',
  install_dir: get_option('datadir') / meson.project_name())
