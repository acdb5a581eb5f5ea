#include "tools/denoise/photo/exif.h"

#include <span>

#include "tools/denoise/photo/masking.h"
#include "tools/denoise/photo/xmp.h"

namespace cudafilters::denoise::photo {
namespace {

// The longest standard value that is not text: six rationals.
constexpr size_t kLongestNumbers = 48;

// libexif would otherwise add the tags that the standard demands, and drop those it does not know.
ExifDataPtr new_exif_data() {
  ExifDataPtr data(exif_data_new(), exif_data_unref);
  if (!data) throw std::bad_alloc();
  exif_data_unset_option(data.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
  exif_data_unset_option(data.get(), EXIF_DATA_OPTION_IGNORE_UNKNOWN_TAGS);
  return data;
}

ExifDataPtr load_exif(ByteView exif) {
  ExifDataPtr data = new_exif_data();
  const Bytes prefixed = Bytes(kExifPrefix).append(exif);
  exif_data_load_data(data.get(), unsigned_data(prefixed), prefixed.size());
  return data;
}

const char* standard_name(uint32_t tag, ExifIfd directory) {
  return exif_tag_get_name_in_ifd(static_cast<ExifTag>(tag), directory);
}

bool holds_no_picture(const ExifEntry& entry, ExifIfd directory) {
  // These say where in the old file something lies.
  static const std::set<int> kOffsets{EXIF_TAG_STRIP_OFFSETS, EXIF_TAG_STRIP_BYTE_COUNTS,
                                      EXIF_TAG_SUB_IFDS};
  if (standard_name(entry.tag, directory) == nullptr || entry.tag == EXIF_TAG_MAKER_NOTE ||
      kOffsets.contains(entry.tag))
    return false;
  return entry.size <= kLongestNumbers || is_prose(view_of(entry.data, entry.size));
}

// The tag that says for the picture on its side what this one says.
uint32_t transposed_tag(uint32_t tag) {
  for (const auto& [x, y] :
       {std::pair<uint32_t, uint32_t>{EXIF_TAG_IMAGE_WIDTH, EXIF_TAG_IMAGE_LENGTH},
        {EXIF_TAG_PIXEL_X_DIMENSION, EXIF_TAG_PIXEL_Y_DIMENSION},
        {EXIF_TAG_X_RESOLUTION, EXIF_TAG_Y_RESOLUTION}}) {
    if (tag == x || tag == y) return tag == x ? y : x;
  }
  return tag;
}

}  // namespace

ByteView without_exif_prefix(ByteView data) {
  return data.substr(data.starts_with(kExifPrefix) ? kExifPrefix.size() : 0);
}

int orientation_of(const Metadata& metadata) {
  const ExifDataPtr data = load_exif(metadata.exif);
  const ExifEntry* entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  const ExifByteOrder order = exif_data_get_byte_order(data.get());
  const int64_t value = entry == nullptr || entry->data == nullptr ? xmp_orientation(metadata.xmp)
                        : entry->format == EXIF_FORMAT_SHORT ? exif_get_short(entry->data, order)
                        : entry->format == EXIF_FORMAT_LONG  ? exif_get_long(entry->data, order)
                                                             : 1;
  return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
}

std::string exif_tag_name(uint32_t tag, ExifIfd directory) {
  if (tag == EXIF_TAG_MAKER_NOTE) return "the maker notes";
  const char* name = standard_name(tag, directory);
  return "the tag " + (name != nullptr ? name : std::to_string(tag));
}

Bytes exif_for_masked(ByteView exif, int orientation, Omissions& omissions) {
  const ExifDataPtr data = load_exif(exif);
  const ExifByteOrder order = exif_data_get_byte_order(data.get());
  if (data->size > 0 || data->ifd[EXIF_IFD_1]->count > 0) omissions.insert("the EXIF thumbnail");
  ExifBuilder kept(order);
  for (const ExifIfd directory :
       {EXIF_IFD_0, EXIF_IFD_EXIF, EXIF_IFD_GPS, EXIF_IFD_INTEROPERABILITY}) {
    const ExifContent* content = data->ifd[directory];
    for (const ExifEntry* entry : std::span(content->entries, content->count)) {
      if (entry->tag == EXIF_TAG_ORIENTATION) {
        kept.add(directory, entry->tag, EXIF_FORMAT_SHORT, 1,
                 ByteView(order == EXIF_BYTE_ORDER_INTEL ? "\1\0" : "\0\1", 2));
      } else if (holds_no_picture(*entry, directory)) {
        kept.add(directory,
                 is_sideways(orientation) ? transposed_tag(entry->tag)
                                          : static_cast<uint32_t>(entry->tag),
                 entry->format, entry->components, view_of(entry->data, entry->size));
      } else {
        omissions.insert(exif_tag_name(entry->tag, directory));
      }
    }
  }
  Bytes result = kept.build();
  if (result.empty() && !exif.empty()) omissions.insert("EXIF");
  return result;
}

ExifBuilder::ExifBuilder(ExifByteOrder order) : data_(new_exif_data()) {
  exif_data_set_byte_order(data_.get(), order);
}

void ExifBuilder::add(ExifIfd directory, uint32_t tag, ExifFormat format, size_t count,
                      ByteView values) {
  if (values.empty() || values.size() != count * exif_format_get_size(format)) return;
  const std::unique_ptr<ExifEntry, decltype(&exif_entry_unref)> entry(exif_entry_new(),
                                                                      exif_entry_unref);
  if (!entry) throw std::bad_alloc();
  entry->tag = static_cast<ExifTag>(tag);
  entry->format = format;
  entry->components = count;
  entry->size = values.size();
  // libexif frees it with free(), which is what g_free() calls.
  entry->data = static_cast<unsigned char*>(g_memdup2(values.data(), values.size()));
  exif_content_add_entry(data_->ifd[directory], entry.get());
  is_empty_ = false;
}

Bytes ExifBuilder::build() const {
  if (is_empty_) return {};
  g_autofree unsigned char* bytes = nullptr;
  unsigned size = 0;
  exif_data_save_data(data_.get(), &bytes, &size);
  return Bytes(without_exif_prefix(view_of(bytes, size)));
}

}  // namespace cudafilters::denoise::photo
