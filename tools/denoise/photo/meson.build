denoise_photo = static_library('denoise-photo',
  'photo.cpp',
  dependencies: [denoise_core_dep, photo_libraries],
  override_options: as_one_file)
denoise_photo_dep = declare_dependency(link_with: denoise_photo,
  dependencies: [denoise_core_dep, photo_libraries])
