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
if have_cuda
  # The driver states its version in this form: 12040 for CUDA 12.4.
  parts = cuda_version.split('.')
  test_args += '-DTOOLKIT_VERSION=@0@'.format(1000 * parts[0].to_int() + 10 * parts[1].to_int())
endif

subdir('reference')
subdir('support')

# Most of the tests' time goes to the reference's matrix products. These flags vectorise them further,
# and change no result.
reference_args = cpp.get_supported_arguments('-fcx-fortran-rules')
if host_machine.cpu_family() == 'x86_64' and cpp.get_define('__AVX2__', args: '-march=native') != ''
  reference_args += '-mavx2'
endif
reference = static_library('reference', reference_sources, cpp_args: reference_args,
  dependencies: test_deps)
support = static_library('support', support_sources, cpp_args: test_args, link_with: reference,
  dependencies: test_deps)
support_dep = declare_dependency(link_with: [support, reference], dependencies: test_deps,
  compile_args: test_args)

subdir('bench')

# The tests' own code runs for less time than it takes to optimise. The hot loops are in the libraries.
support_dep = declare_dependency(dependencies: support_dep, compile_args: '-O1')

# A leak is a warning from the tracer, and a warning is fatal.
base_env = {
  'GST_PLUGIN_PATH': plugin_dir,
  'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
  'GST_TRACERS': 'leaks',
  'G_DEBUG': 'fatal-warnings',
}
common = {'depends': plugin, 'timeout': 1200}
# Tests on the GPU run alone, because they watch its free memory. They also run last, because Meson
# waits for all running tests to end before it starts one that runs alone.
on_gpu = common + {'is_parallel': false, 'priority': -1}

subdir('fuzz')
subdir('kernels')
subdir('elements')
subdir('tools')

# `tests/run --quick` and the sanitizers leave out the suite `slow`. It starts first.
slow_kernel_tests = ['bm3d', 'denoise']
foreach name, sources : kernel_tests
  # The stages' headers pass vectors of eight floats by value.
  program = executable('kernels-' + name, sources, dependencies: support_dep,
    cpp_args: cpp.get_supported_arguments('-Wno-psabi'))
  tags = name in slow_kernel_tests ? ['slow'] : []
  test(program.name() + ' cpu', program, args: 'cpu', env: base_env, suite: ['kernels'] + tags,
    priority: tags.length(), kwargs: common)
  test(program.name() + ' cuda', program, args: 'cuda', env: base_env, suite: ['gpu'] + tags,
    kwargs: on_gpu)
  test(program.name() + ' cuda from compute_75 PTX', program, args: 'cuda',
    env: base_env + {'CUDA_FORCE_PTX_JIT': '1'}, suite: ['gpu'] + tags, kwargs: on_gpu)
endforeach

contract = executable('elements-contract', contract_sources, dependencies: support_dep,
  export_dynamic: true, override_options: as_one_file)
torture = executable('elements-torture', torture_sources, dependencies: support_dep,
  override_options: as_one_file)

# Each has a name, a program and the element to test, and runs on every back end and memory.
element_runs = [[torture.name(), torture, []]]
foreach name, element : {'blur': 'cudagaussianblur', 'bm3d': 'cudabm3d', 'hog': 'cudahog'}
  program = executable('elements-' + name, element_tests[name], dependencies: support_dep)
  element_runs += [[program.name(), program, element], ['contract ' + element, contract, element]]
endforeach

foreach run : element_runs
  tags = run[0] == torture.name() ? ['torture'] : []
  test(run[0] + ' cpu system', run[1], args: ['cpu', 'system', run[2]], env: base_env,
    suite: ['elements'] + tags, kwargs: common)
  foreach setup : [['cpu', 'cudamemory'], ['cuda', 'system'], ['cuda', 'cudamemory']]
    test(' '.join([run[0]] + setup), run[1], args: [setup, run[2]], env: base_env,
      suite: ['gpu'] + tags, kwargs: on_gpu)
  endforeach
  if have_cuda
    test(run[0] + ' cpu cudamemory on the fake driver', run[1],
      args: ['cpu', 'cudamemory', run[2]],
      env: base_env + {
        'LD_LIBRARY_PATH': fake_driver_dir,
        'GST_REGISTRY': fake_driver_dir / 'registry.bin',
      },
      suite: ['fake-driver'] + tags,
      kwargs: common + {'depends': [plugin, fake_driver]})
  endif
endforeach
