gst_app_dep = dependency('gstreamer-app-1.0', include_type: 'system')
gio_dep = dependency('gio-2.0', include_type: 'system')
rtsp_server_dep = dependency('gstreamer-rtsp-server-1.0', required: false, include_type: 'system')

subdir('common')
subdir('restream')
