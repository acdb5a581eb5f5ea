kernel_sources += files(
  'cpu/threads.cpp',
  'executor.cpp',
  'shared_scratch.cpp',
  'workspace.cpp',
)
cuda_host_sources += files(
  'cuda/device.cpp',
  'cuda/graph.cpp',
  'cuda/runtime.cpp',
)
cuda_device_sources += ['core/cuda/probe.cu']
cuda_absent_sources += files('cuda/absent.cpp')
