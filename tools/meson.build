gst_app_dep = dependency('gstreamer-app-1.0', include_type: 'system')
gio_dep = dependency('gio-2.0', include_type: 'system')
rtsp_server_dep = dependency('gstreamer-rtsp-server-1.0', required: false, include_type: 'system')
soup_dep = dependency('libsoup-3.0', version: '>= 3.2', required: false, include_type: 'system')
json_dep = dependency('json-glib-1.0', required: false, include_type: 'system')
have_restreamer = rtsp_server_dep.found() and soup_dep.found() and json_dep.found()

subdir('common')
subdir('restream')
