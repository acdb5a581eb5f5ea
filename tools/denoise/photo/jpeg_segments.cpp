#include "tools/denoise/photo/jpeg_segments.h"

#include <algorithm>

#include "tools/denoise/photo/exif.h"
#include "tools/denoise/photo/formats.h"
#include "tools/denoise/photo/tiff_file.h"

namespace cudafilters::denoise::photo {
namespace {

using namespace std::string_view_literals;

constexpr int kApp0 = 0xe0, kApp1 = 0xe1, kApp2 = 0xe2, kApp13 = 0xed, kApp14 = 0xee, kCom = 0xfe;
constexpr size_t kLongestSegment = 65533;
constexpr size_t kMostIccSize = 255 * (kLongestSegment - 14);
constexpr size_t kJfifSize = 14;  // without a thumbnail
constexpr ByteView kXmpPrefix = "http://ns.adobe.com/xap/1.0/\0"sv;
constexpr ByteView kPhotoshopPrefix = "Photoshop 3.0\0"sv;
constexpr ByteView kIptcResource = "8BIM\4\4\0\0"sv;  // its size follows
constexpr ByteView kMpfPrefix = "MPF\0"sv;

std::string segment_name(int marker, ByteView data) {
  if (data.starts_with("JFIF") || data.starts_with("JFXX")) return "the JFIF thumbnail";
  if (data.starts_with("http://ns.adobe.com/xmp/extension/")) return "the extended XMP";
  if (data.starts_with(kMpfPrefix)) return "the MPF index of further pictures";
  return "an APP" + std::to_string(marker - kApp0) + " segment";
}

ByteView iptc_in(ByteView resources) {
  const size_t start = resources.find(kIptcResource);
  if (start == ByteView::npos) return {};
  const ByteView rest = resources.substr(start + kIptcResource.size());
  return rest.size() < 4 ? ByteView() : rest.substr(4, number_at(rest, 0));
}

Bytes iptc_resource(ByteView iptc) {
  const uint32_t size = GUINT32_TO_BE(iptc.size());
  return Bytes(kIptcResource)
      .append(view_of(&size, sizeof size))
      .append(iptc)
      .append(iptc.size() % 2, '\0');
}

// Takes what the other formats can hold too. Returns whether that is all that the segment says.
bool take_portable_part(Metadata& metadata, int marker, ByteView data) {
  const auto is = [&](int wanted, ByteView prefix) {
    return marker == wanted && data.starts_with(prefix);
  };
  if (marker == kCom) {
    const ByteView text = data.substr(0, data.find_last_not_of('\0') + 1);
    if (text.find('\0') != ByteView::npos) return false;
    const bool is_utf8 = g_utf8_validate_len(text.data(), text.size(), nullptr) != FALSE;
    metadata.texts.push_back({Text::kComment, std::string(text), is_utf8});
  } else if (is(kApp1, kExifPrefix) && metadata.exif.empty()) {
    metadata.exif = data.substr(kExifPrefix.size());
  } else if (is(kApp1, kXmpPrefix) && metadata.xmp.empty()) {
    metadata.xmp = data.substr(kXmpPrefix.size());
  } else if (is(kApp13, kPhotoshopPrefix)) {
    metadata.photoshop += data.substr(kPhotoshopPrefix.size());
    metadata.iptc = iptc_in(metadata.photoshop);
  } else {
    return (is(kApp0, "JFIF") && data.size() <= kJfifSize) || is(kApp14, "Adobe") ||
           (is(kApp2, "ICC_PROFILE") && !metadata.icc.empty());
  }
  return true;
}

// The table of CIPA DC-007's Multi-Picture Format, where it lies in a file.
class MpfIndex {
 public:
  static constexpr size_t kSize = 4, kOffset = 8;  // an entry's fields

  MpfIndex(const Metadata& metadata, ByteView file) {
    const auto segment = std::ranges::find_if(metadata.blocks, [](const Block& block) {
      return static_cast<uint8_t>(block.id[0]) == kApp2 && block.data.starts_with(kMpfPrefix);
    });
    if (segment == metadata.blocks.end()) return;
    const ByteView index = ByteView(segment->data).substr(kMpfPrefix.size());
    for (const TiffTag& tag : read_first_directory(index)) {
      if (tag.id != kEntriesTag || index.find(tag.values) == ByteView::npos) continue;
      base = file.find(segment->data) + kMpfPrefix.size();
      if (index.starts_with("MM")) order_ = std::endian::big;
      for (size_t i = 0; i + kEntrySize <= tag.values.size(); i += kEntrySize)
        entries.push_back(base + index.find(tag.values) + i);
    }
  }

  [[nodiscard]] size_t get(ByteView file, size_t place) const {
    return number_at(file, place, order_);
  }
  void set(Bytes& file, size_t place, uint32_t value) const {
    if (order_ != std::endian::native) value = GUINT32_SWAP_LE_BE(value);
    file.replace(place, sizeof value, view_of(&value, sizeof value));
  }

  size_t base = 0;  // which offsets count from
  std::vector<size_t> entries;

 private:
  static constexpr uint32_t kEntriesTag = 0xb002;
  static constexpr size_t kEntrySize = 16;

  std::endian order_ = std::endian::little;
};

// Motion photos, and Samsung's additions, are found by their distance from the end of the file.
bool is_found_from_end(const Metadata& metadata) {
  return metadata.trailer.ends_with("SEFT") ||
         metadata.xmp.find("http://ns.google.com/photos/") != Bytes::npos;
}

}  // namespace

void add_segment(Metadata& metadata, int marker, ByteView data) {
  const bool is_redundant = take_portable_part(metadata, marker, data);
  metadata.blocks.push_back({is_redundant ? Block::Kind::kRedundant : Block::Kind::kOpaque,
                             marker == kCom ? "a binary comment" : segment_name(marker, data),
                             std::string(1, static_cast<char>(marker)), Bytes(data)});
}

std::vector<Block> segments_for(const Metadata& metadata, const Task& task) {
  std::vector<Block> segments;
  const auto add = [&](int marker, ByteView prefix, ByteView data, const std::string& name) {
    if (prefix.size() + data.size() > kLongestSegment)
      throw cannot_hold(kJpeg, "its " + name + ", which is over 64 kB");
    if (data.empty()) return;
    segments.push_back({Block::Kind::kRedundant, name, std::string(1, static_cast<char>(marker)),
                        Bytes(prefix).append(data)});
  };
  if (metadata.icc.size() > kMostIccSize) throw cannot_hold(kJpeg, "its ICC profile of over 16 MB");
  add(kApp1, kExifPrefix, metadata.exif, "EXIF");
  add(kApp1, kXmpPrefix, metadata.xmp, "XMP");
  Bytes resources = metadata.photoshop;
  if (!metadata.iptc.empty() && iptc_in(resources).empty())
    resources += iptc_resource(metadata.iptc);
  const size_t step = kLongestSegment - kPhotoshopPrefix.size();
  for (size_t i = 0; i < resources.size(); i += step)
    add(kApp13, kPhotoshopPrefix, ByteView(resources).substr(i, step), "IPTC");
  Omissions omissions;
  for (const Text& text : metadata.texts) {
    const std::string label = text.key == Text::kComment ? "" : text.key + ": ";
    if (text.key.starts_with("Raw profile") || label.size() + text.value.size() > kLongestSegment) {
      omissions.insert(text.name());
    } else {
      add(kCom, label, text.value, "text");
    }
  }
  tell_of_omissions(task, "JPEG has no place for it", omissions);
  return segments;
}

void set_jpeg_trailer(Metadata& metadata, ByteView file, size_t size) {
  metadata.trailer = file.substr(file.size() - size);
  // Editors often drop the further pictures and leave their index, which does no harm.
  if (size == 0) return;
  const MpfIndex index(metadata, file);
  for (const size_t entry : index.entries) {
    const size_t start = index.base + index.get(file, entry + MpfIndex::kOffset);
    const size_t end = start + index.get(file, entry + MpfIndex::kSize);
    if (start < file.size() && file.substr(start).starts_with("\xff\xd8") && end > file.size() &&
        !file.ends_with("\xff\xd9"))
      throw damaged("a further picture in it has no end");
  }
}

void point_to_trailer(Bytes& file, const Picture& picture, const Task& task) {
  const Metadata& metadata = picture.metadata;
  const MpfIndex before(metadata, picture.original);
  const MpfIndex after(metadata, file);
  const size_t old_distance = picture.original.size() - metadata.trailer.size() - before.base;
  for (const size_t entry : after.entries) {
    // The first picture has the offset 0.
    if (const size_t offset = after.get(file, entry + MpfIndex::kOffset); offset == 0) {
      after.set(file, entry + MpfIndex::kSize, file.size());
    } else {
      after.set(file, entry + MpfIndex::kOffset, offset - old_distance + file.size() - after.base);
    }
  }
  if (after.entries.empty() && !is_found_from_end(metadata) &&
      metadata.trailer.find("\xff\xd8\xff") != Bytes::npos) {
    task.report.notice(
        "A further picture after its end was kept, and not denoised. It has moved, so an offset to "
        "it in the maker notes no longer holds.");
  }
}

}  // namespace cudafilters::denoise::photo
