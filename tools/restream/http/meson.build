# The page's files, as a GResource.
page = custom_target('restream-page', input: 'page/files.xml', output: 'page_files.cpp',
  depfile: 'page_files.d',
  command: [find_program('glib-compile-resources'), '@INPUT@', '--target=@OUTPUT@',
    '--sourcedir', meson.current_source_dir() / 'page', '--dependency-file=@DEPFILE@',
    '--generate-source', '--internal', '--c-name=page'])

restream_http_deps = [restream_config_dep, gst_app_dep, soup_dep, json_dep]
restream_http = static_library('restream-http',
  'api.cpp',
  'digest.cpp',
  'host.cpp',
  'jpeg.cpp',
  'listener.cpp',
  'metrics.cpp',
  'page.cpp',
  'server.cpp',
  'snapshots.cpp',
  page,
  override_options: as_one_file,
  dependencies: restream_http_deps)
restream_http_dep = declare_dependency(link_with: restream_http, dependencies: restream_http_deps)
