# A toolkit that bootstrap has fetched comes first: it suits the driver, and the system's does not.
fetched = meson.project_source_root() / '.cuda'
nvcc_places = ['nvcc', '/usr/local/cuda/bin/nvcc']
if fs.exists(fetched / 'chosen')
  nvcc_places = [fetched / fs.read(fetched / 'chosen').strip() / 'bin/nvcc'] + nvcc_places
endif

# nvcc runs as a plain command: Meson 1.0's own CUDA support misses header changes, links cudart
# shared, and fails on Debian's hardening flags.
nvcc = find_program(nvcc_places, required: get_option('cuda'))
have_cuda = nvcc.found()
why_no_cuda = get_option('cuda').disabled() ? 'the cuda option is disabled' : 'nvcc was not found'

if have_cuda
  cuda_version = run_command(nvcc, '--version', check: true).stdout().split('release ')[1].split(',')[0]
  have_cuda = cuda_version.version_compare('>= 12.0')
  why_no_cuda = 'nvcc is @0@, and 12.0 or later is needed'.format(cuda_version)
endif

# Each toolkit refuses compilers newer than itself: 12.0 to 12.3 refuse Ubuntu 24.04's.
if have_cuda
  have_cuda = false
  why_no_cuda = 'nvcc refuses the host compiler; install g++-12, or set NVCC_PREPEND_FLAGS="-ccbin PATH"'
  foreach host_compiler : [[], ['-ccbin', 'g++-12']]
    probe = run_command(nvcc, host_compiler, '-std=c++20', '-I', meson.project_source_root(),
      '-c', files('probe.cu'), '-o', '/dev/null', check: false)
    if probe.returncode() == 0
      have_cuda = true
      nvcc_host_args = host_compiler
      break
    elif probe.stderr().contains('bits/mathcalls.h')
      why_no_cuda = 'the headers of CUDA @0@ clash with this glibc; install CUDA 13.2 or later'.format(
        cuda_version)
    endif
  endforeach
endif
if not have_cuda
  assert(not get_option('cuda').enabled(), why_no_cuda)
  subdir_done()
endif

# Toolkits are laid out in several ways, so ask nvcc where its own files are. Paths may hold spaces.
cuda_include_args = []
cuda_library_dirs = []
foreach line : run_command(nvcc, nvcc_host_args, '--dryrun', 'any.cu', check: true).stderr().split('\n')
  foreach word : line.replace('"', ' ').split(' -')
    if line.startswith('#$ INCLUDES=') and word.startswith('I')
      cuda_include_args += ['-isystem', word.substring(1).strip()]
    elif line.startswith('#$ LIBRARIES=') and word.startswith('L')
      cuda_library_dirs += word.substring(1).strip()
    endif
  endforeach
endforeach

# Static, so that the plugin loads on a machine with no NVIDIA library at all.
cudart_dep = declare_dependency(
  compile_args: cuda_include_args,
  dependencies: [
    cpp.find_library('cudart_static', dirs: cuda_library_dirs),
    cpp.find_library('rt'),
    dependency('dl'),
    dependency('threads'),
  ])

nvcc_arguments = nvcc_host_args + ['-x', 'cu', '-c', '@INPUT@', '-o', '@OUTPUT@',
  '-MD', '-MF', '@DEPFILE@', '-I', meson.project_source_root(), '-std=c++20', '-O3', '-lineinfo',
  '--use_fast_math', '--expt-relaxed-constexpr', '-Xcompiler=-fPIC,-fvisibility=hidden',
  '-Xfatbin=-compress-all', '-gencode=arch=compute_75,code=compute_75']
if get_option('werror')
  nvcc_arguments += '-Werror=all-warnings'
endif

# A driver cannot compile the PTX of a newer toolkit, but it runs that toolkit's machine code. So
# `all` includes this machine's GPUs, whichever they are.
wanted_architectures = get_option('gpu_architectures')
if 'all' in wanted_architectures
  wanted_architectures += ['75', '80', '86', '89', '90', '120', 'native']
endif
nvidia_smi = find_program('nvidia-smi', required: false)
if 'native' in wanted_architectures and nvidia_smi.found()
  wanted_architectures += run_command(nvidia_smi, '--query-gpu=compute_cap', '--format=csv,noheader',
    check: false).stdout().replace('.', '').split()
endif

cuda_architectures = []
foreach code : run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
  architecture = code.replace('sm_', '')
  if architecture in wanted_architectures and architecture.version_compare('>= 75')
    cuda_architectures += code
    nvcc_arguments += '-gencode=arch=compute_@0@,code=@1@'.format(architecture, code)
  endif
endforeach

# In its default mode ccache hashes what is preprocessed for one architecture, and so it would miss
# an edit to the code for another.
ccache = find_program('ccache', required: false)
if ccache.found()
  nvcc = ['env', 'CCACHE_DEPEND=1', ccache, nvcc]
endif
