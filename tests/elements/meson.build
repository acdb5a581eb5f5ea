element_tests = {
  'blur': files('blur.cpp', 'blur_masks.cpp'),
  'bm3d': files('bm3d.cpp'),
  'hog': files('hog.cpp', 'hog_cover.cpp'),
}
contract_sources = files(
  'contract/failures.cpp',
  'contract/frames.cpp',
  'contract/memory.cpp',
  'contract/resources.cpp',
  'contract/stream.cpp',
)
torture_sources = files(
  'torture/chain.cpp',
  'torture/checking_sink.cpp',
  'torture/differential.cpp',
  'torture/playback.cpp',
  'torture/segment.cpp',
  'torture/soak.cpp',
  'torture/source.cpp',
)

planes_test = executable('elements-planes', 'planes.cpp', dependencies: support_dep)
test(planes_test.name(), planes_test, env: base_env, suite: 'planes', kwargs: common)
