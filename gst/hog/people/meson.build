# bootstrap installs OpenCV's wheel here. NumPy comes from the distribution, whose Python may not be
# the first on the path.
opencv_env = environment()
opencv_env.prepend('PYTHONPATH', meson.project_source_root() / '.deps/python')
have_people = false
foreach name : ['/usr/bin/python3', 'python3']
  python = find_program(name, required: false)
  if python.found() and run_command(python, '-c', 'import cv2; cv2.HOGDescriptor', env: opencv_env,
      check: false).returncode() == 0
    have_people = true
    break
  endif
endforeach
if have_people
  plugin_sources += custom_target(input: 'export_people.py', output: 'people.cpp',
    command: [python, '@INPUT@', '@OUTPUT@'], env: opencv_env)
else
  plugin_sources += files('../people_absent.cpp')
endif
