#include "tools/denoise/photo/tiff_file.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "tools/denoise/photo/formats.h"

namespace cudafilters::denoise::photo {
namespace {

// A small picture may lie in one tile of a usual size, which is far below this.
constexpr size_t kTileAllowance = 64 << 20;
// libtiff writes a directory's values first, and leaves a gap for it.
constexpr size_t kLargestDirectory = 1 << 20;

TiffFile& tiff_file_of(void* handle) { return *static_cast<TiffFile*>(handle); }

// libtiff gives a rational as a float. This is the first convergent of its continued fraction that
// rounds to the same float, which is the file's own fraction unless that has over seven digits.
std::array<uint32_t, 2> fraction_of(float value) {
  std::array<double, 2> before{0, 1};
  std::array<double, 2> last{1, 0};
  for (double rest = std::abs(value);; rest = 1 / (rest - std::floor(rest))) {
    const std::array next{std::floor(rest) * last[0] + before[0],
                          std::floor(rest) * last[1] + before[1]};
    if (std::isnan(next[1]) || std::max(next[0], next[1]) > G_MAXINT32) break;
    before = std::exchange(last, next);
    if (static_cast<float>(last[0] / last[1]) == std::abs(value)) break;
  }
  return {static_cast<uint32_t>(static_cast<int32_t>(std::copysign(last[0], value))),
          static_cast<uint32_t>(last[1])};
}

Bytes values_of(const TIFFField* field, const void* values, uint32_t count) {
  const size_t size = TIFFFieldSetGetSize(field);
  const TIFFDataType type = TIFFFieldDataType(field);
  if (type != TIFF_RATIONAL && type != TIFF_SRATIONAL) return Bytes(view_of(values, size * count));
  Bytes fractions;
  for (uint32_t i = 0; i < count; i++) {
    const auto fraction = fraction_of(
        size == sizeof(float) ? static_cast<const float*>(values)[i]
                              : static_cast<float>(static_cast<const double*>(values)[i]));
    fractions += view_of(fraction.data(), sizeof fraction);
  }
  return fractions;
}

// libtiff has a calling convention for each tag that it knows, and a single one for all others. So
// a directory is read as one of another kind, whose tags it does not share.
std::vector<TiffTag> read_directory(ByteView bytes, uint64_t offset, bool has_low_ids) {
  const TiffFile file(bytes, "rh");
  TIFF* tiff = file.get();
  if (tiff == nullptr || offset == 0) return {};
  TIFFCreateDirectory(tiff);  // without it, libtiff 4.5 has no methods to set tags with
  if ((has_low_ids ? TIFFReadEXIFDirectory : TIFFReadGPSDirectory)(tiff, offset) == 0) return {};
  std::vector<TiffTag> tags;
  for (int i = 0; i < TIFFGetTagListCount(tiff); i++) {
    const uint32_t id = TIFFGetTagListEntry(tiff, i);
    const TIFFField* field = TIFFFindField(tiff, id, TIFF_ANY);
    uint32_t count = 0;
    const void* values = nullptr;
    if (field == nullptr || TIFFFieldIsAnonymous(field) == 0 ||
        TIFFGetField(tiff, id, &count, &values) == 0 || values == nullptr)
      continue;
    tags.push_back({id, TIFFFieldDataType(field), count, values_of(field, values, count)});
  }
  return tags;
}

}  // namespace

TiffFile::TiffFile(ByteView file, const char* mode) : input_(file) { open(mode); }

TiffFile::TiffFile(Bytes* file, const char* mode) : output_(file) { open(mode); }

void TiffFile::open(const char* mode) {
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
      TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
  const auto on_error = [](TIFF*, void* self, const char*, const char* format, va_list arguments) {
    g_autofree char* text = g_strdup_vprintf(format, arguments);
    tiff_file_of(self).error_ = text;
    return 1;
  };
  const auto on_warning = [](TIFF*, void* self, const char* module, const char* format,
                             va_list arguments) {
    const ByteView origin = module != nullptr ? module : "";
    if (origin == "JPEGLib" || origin == "PackBitsDecode" || g_str_has_prefix(format, "IO error")) {
      g_autofree char* text = g_strdup_vprintf(format, arguments);
      tiff_file_of(self).error_ = text;
      tiff_file_of(self).has_met_damage_ = true;
    }
    return 1;
  };
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);
  const auto seek = [](thandle_t handle, toff_t offset, int whence) -> toff_t {
    TiffFile& self = tiff_file_of(handle);
    const uint64_t end = self.bytes().size();
    return self.position_ = offset + (whence == SEEK_SET   ? 0
                                      : whence == SEEK_CUR ? self.position_
                                                           : end);
  };
  tiff_.reset(TIFFClientOpenExt(
      "TIFF", mode, this,
      [](thandle_t self, void* to, tmsize_t count) { return tiff_file_of(self).read(to, count); },
      [](thandle_t self, void* from, tmsize_t count) {
        return tiff_file_of(self).write(from, count);
      },
      seek, [](thandle_t) { return 0; },
      [](thandle_t self) -> toff_t { return tiff_file_of(self).bytes().size(); }, nullptr, nullptr,
      options.get()));
}

tmsize_t TiffFile::read(void* to, tmsize_t count) {
  if (position_ >= bytes().size()) return 0;
  const size_t copied = bytes().copy(static_cast<char*>(to), count, position_);
  position_ += copied;
  return static_cast<tmsize_t>(copied);
}

tmsize_t TiffFile::write(const void* from, tmsize_t count) noexcept try {
  if (output_ == nullptr || position_ > output_->size() + kLargestDirectory) return -1;
  output_->resize(std::max<size_t>(output_->size(), position_ + count));
  std::memcpy(output_->data() + position_, from, count);
  position_ += count;
  return count;
} catch (const std::exception&) {
  return -1;
}

void TiffFile::for_each_piece(const Layout& layout,
                              const std::function<void(const Piece&)>& visit) const {
  const bool is_tiled = TIFFIsTiled(get()) != 0;
  const bool is_planar = field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  const int64_t width = is_tiled ? field<uint32_t>(TIFFTAG_TILEWIDTH) : layout.width;
  const int64_t height =
      is_tiled ? field<uint32_t>(TIFFTAG_TILELENGTH)
               : std::min<int64_t>(field<uint32_t>(TIFFTAG_ROWSPERSTRIP), layout.height);
  const size_t stride = width * layout.sample_size() * (is_planar ? 1 : layout.channels());
  if (width == 0 || height == 0 ||
      stride > (layout.row_size() * layout.height * 4 + kTileAllowance) / height)
    throw damaged("its tiles or strips have an absurd size");
  std::vector<uint8_t> samples(stride * height);
  uint32_t index = 0;
  for (int plane = 0; plane < (is_planar ? layout.channels() : 1); plane++) {
    for (int64_t y = 0; y < layout.height; y += height) {
      const int64_t rows = std::min(height, layout.height - y);
      for (int64_t x = 0; x < layout.width; x += width) {
        const Run run{static_cast<int>(x), static_cast<int>(y),
                      static_cast<int>(std::min(width, layout.width - x)),
                      is_planar ? plane : Run::kInterleaved};
        visit({index++, std::span(samples).first(stride * (is_tiled ? height : rows)), stride, run,
               static_cast<int>(rows)});
      }
    }
  }
}

void invert_samples(std::span<uint8_t> samples) {
  for (uint8_t& byte : samples) byte = ~byte;
}

std::vector<TiffTag> read_first_directory(ByteView file) {
  const TiffFile header(file, "rh");
  if (header.get() == nullptr) return {};
  const auto order = TIFFIsBigEndian(header.get()) != 0 ? std::endian::big : std::endian::little;
  const uint64_t offset = TIFFIsBigTIFF(header.get()) != 0 ? number_at<uint64_t>(file, 8, order)
                                                           : number_at(file, 4, order);
  return read_directory(file, offset, false);
}

std::vector<TiffTag> read_subdirectory(ByteView file, const std::vector<TiffTag>& parent,
                                       uint32_t pointer) {
  return read_directory(file, number_in(parent, pointer), pointer != TIFFTAG_EXIFIFD);
}

uint64_t number_in(const std::vector<TiffTag>& directory, uint32_t id) {
  const auto tag = std::ranges::find(directory, id, &TiffTag::id);
  uint64_t offset = 0;
  if (tag != directory.end() && tag->count == 1)
    tag->values.copy(reinterpret_cast<char*>(&offset), sizeof offset);
  return offset;
}

}  // namespace cudafilters::denoise::photo
