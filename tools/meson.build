gst_app_dep = dependency('gstreamer-app-1.0', include_type: 'system')
gio_dep = dependency('gio-2.0', include_type: 'system')
rtsp_server_dep = dependency('gstreamer-rtsp-server-1.0', required: false, include_type: 'system')

# Parsing headers takes most of the time to compile these, so each library is compiled as one file.
as_one_file = ['unity=on', 'unity_size=32']

subdir('common')
subdir('restream')
