# Here each target only replays its corpus. tests/fuzz/run builds it with libFuzzer.
replay = static_library('replay', 'replay.cpp', include_directories: root, dependencies: gst_deps)
fuzz_targets = {
  'config': [],
  'model': [model_sources, files('../../gst/hog/people_absent.cpp')],
  'regions': [],
}
foreach name, sources : fuzz_targets
  program = executable('fuzz-' + name, name + '.cpp', sources, link_whole: replay,
    dependencies: [kernels_dep, gst_deps, yaml_dep, restream_config_dep])
  test(program.name(), program, args: meson.current_source_dir() / 'corpus' / name,
    env: {'G_DEBUG': 'fatal-warnings'}, suite: 'fuzz')
endforeach
