test_deps = [kernels_dep, gst_deps]
foreach name : ['gstreamer-check-1.0', 'gstreamer-controller-1.0']
  test_deps += dependency(name, required: get_option('tests'), include_type: 'system')
  if not test_deps[-1].found()
    subdir_done()
  endif
endforeach
if have_cuda
  test_deps += gst_cuda_dep
  subdir('fake-driver')
  subdir('stand-in-nvcodec')
endif

test_args = ['-DHAVE_CUDA=@0@'.format(have_cuda.to_int())]
subdir('reference')
subdir('support')
support = static_library('support', reference_sources, support_sources,
  cpp_args: test_args,
  dependencies: test_deps)
support_dep = declare_dependency(link_with: support, dependencies: test_deps,
  compile_args: test_args)

subdir('bench')
subdir('fuzz')

subdir('kernels')
subdir('elements')
subdir('tools')

contract = executable('elements-contract', contract_sources, dependencies: support_dep,
  export_dynamic: true)
torture = executable('elements-torture', torture_sources, dependencies: support_dep)

# A leak is a warning from the tracer, and a warning is fatal.
base_env = {
  'GST_PLUGIN_PATH': plugin_dir,
  'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
  'GST_TRACERS': 'leaks',
  'G_DEBUG': 'fatal-warnings',
}
common = {'depends': plugin, 'timeout': 600}

# Tests on the GPU run alone, because they watch its free memory.
element_suites = [[torture.name(), torture, []]]
foreach name, element : {'blur': 'cudagaussianblur', 'bm3d': 'cudabm3d', 'hog': 'cudahog'}
  program = executable('kernels-' + name, kernel_tests[name], dependencies: support_dep)
  test(program.name() + ' cpu', program, args: 'cpu', env: base_env, kwargs: common)
  test(program.name() + ' cuda', program, args: 'cuda', env: base_env, is_parallel: false,
    kwargs: common)
  test(program.name() + ' cuda from compute_75 PTX', program, args: 'cuda',
    env: base_env + {'CUDA_FORCE_PTX_JIT': '1'}, is_parallel: false, kwargs: common)

  program = executable('elements-' + name, element_tests[name], dependencies: support_dep)
  element_suites += [[program.name(), program, element], ['contract ' + element, contract, element]]
endforeach

foreach suite : element_suites
  foreach setup : [['cpu', 'system'], ['cpu', 'cudamemory'], ['cuda', 'system'], ['cuda', 'cudamemory']]
    test(' '.join([suite[0]] + setup), suite[1], args: [setup, suite[2]], env: base_env,
      is_parallel: setup == ['cpu', 'system'], kwargs: common)
  endforeach
  if have_cuda
    test(suite[0] + ' cpu cudamemory on the fake driver', suite[1],
      args: ['cpu', 'cudamemory', suite[2]],
      env: base_env + {
        'LD_LIBRARY_PATH': fake_driver_dir,
        'GST_REGISTRY': fake_driver_dir / 'registry.bin',
      },
      kwargs: common + {'depends': [plugin, fake_driver]})
  endif
endforeach
