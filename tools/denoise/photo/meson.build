denoise_photo = static_library('denoise-photo',
  'conversion.cpp', 'exif.cpp', 'filter_pool.cpp', 'formats.cpp', 'image.cpp', 'jpeg_codec.cpp',
  'jpeg_reader.cpp', 'jpeg_segments.cpp', 'jpeg_writer.cpp', 'masking.cpp', 'photo.cpp',
  'png_reader.cpp', 'png_writer.cpp', 'still_filter.cpp', 'tiff_file.cpp', 'tiff_reader.cpp',
  'tiff_tags.cpp', 'tiff_writer.cpp', 'webp.cpp', 'xmp.cpp',
  dependencies: [denoise_core_dep, photo_libraries],
  override_options: as_one_file)
denoise_photo_dep = declare_dependency(link_with: denoise_photo,
  dependencies: [denoise_core_dep, photo_libraries])
