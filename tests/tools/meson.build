if not have_restreamer
  subdir_done()
endif

tool_tests = {
  'units': files('common.cpp', 'ingest.cpp', 'loader.cpp', 'rtsp.cpp', 'settings.cpp', 'stream.cpp'),
  'http': files('http.cpp'),
  'service': files('loopback.cpp', 'service.cpp'),
}
foreach name, sources : tool_tests
  program = executable('tools-' + name, sources, dependencies: [support_dep, restream_dep],
    override_options: as_one_file)
  test(program.name(), program, env: base_env, suite: 'tools', kwargs: common)
endforeach
