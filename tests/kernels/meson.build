kernel_tests = {
  'blur': files('blur.cpp', 'blur_mask.cpp'),
  'bm3d': files('bm3d.cpp', 'bm3d_methods.cpp', 'bm3d_noise.cpp', 'bm3d_temporal.cpp',
    have_cuda ? 'bm3d_tiling.cpp' : []),
  'hog': files('hog.cpp'),
}
