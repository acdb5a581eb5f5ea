kernel_tests = {
  'blur': files('blur.cpp', 'blur_mask.cpp'),
  'bm3d': files('bm3d.cpp', 'bm3d_methods.cpp', have_cuda ? 'bm3d_tiling.cpp' : []),
  'core': files('core.cpp'),
  'cover': files('cover.cpp', 'cover_stages.cpp'),
  'denoise': files('denoise_harm.cpp', 'denoise_noise.cpp', 'denoise_temporal.cpp'),
  'hog': files('hog.cpp'),
  'stages': files('bm3d_match.cpp', 'bm3d_varying.cpp', 'denoise_measured.cpp',
    'denoise_settling.cpp', 'denoise_stages.cpp'),
}
