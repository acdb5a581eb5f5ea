// libtiff on bytes in memory: for TIFF files, and for EXIF and MPF, which have the same structure.
#pragma once

#include <tiffio.h>

#include <functional>
#include <span>

#include "tools/denoise/photo/picture.h"

namespace cudafilters::denoise::photo {

// It prints nothing.
class TiffFile {
 public:
  // `mode` is TIFFOpen()'s. The first reads, and the second may also write.
  TiffFile(ByteView file, const char* mode);
  TiffFile(Bytes* file, const char* mode);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  // Null if it could not be opened.
  [[nodiscard]] TIFF* get() const { return tiff_.get(); }
  [[nodiscard]] const std::string& last_error() const { return error_; }
  // Whether libtiff has gone on past data that is missing or wrong.
  [[nodiscard]] bool has_met_damage() const { return has_met_damage_; }

  // A tag with one value, or its default, or else 0.
  template <typename T>
  [[nodiscard]] T field(uint32_t tag) const {
    T value{};
    TIFFGetFieldDefaulted(get(), tag, &value);
    return value;
  }

  // A strip or a tile.
  struct Piece {
    uint32_t index;
    std::span<uint8_t> samples;  // room for it
    size_t stride;
    Run first_row;
    int rows;
  };
  // The directory must describe this layout. Throws Failure if the pieces are absurdly large.
  void for_each_piece(const Layout& layout, const std::function<void(const Piece&)>& visit) const;

 private:
  void open(const char* mode);
  [[nodiscard]] ByteView bytes() const { return output_ != nullptr ? *output_ : input_; }
  tmsize_t read(void* to, tmsize_t count);
  tmsize_t write(const void* from, tmsize_t count) noexcept;

  ByteView input_;
  Bytes* output_ = nullptr;
  uint64_t position_ = 0;
  std::string error_;
  bool has_met_damage_ = false;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};  // last: closing writes
};

// Turns white-is-zero samples into black-is-zero ones, and back. There must be no alpha.
void invert_samples(std::span<uint8_t> samples);

struct TiffTag {
  uint32_t id;
  TIFFDataType type;
  uint32_t count;
  Bytes values;  // in the machine's byte order. A rational is a numerator and a denominator.
};

// Every tag of a directory, whatever it means. A directory that cannot be read has none.
std::vector<TiffTag> read_first_directory(ByteView file);
// Follows the tag `pointer` of `parent`, if that has it.
std::vector<TiffTag> read_subdirectory(ByteView file, const std::vector<TiffTag>& parent,
                                       uint32_t pointer);
// The value of a tag that has one, such as an offset, or else 0.
uint64_t number_in(const std::vector<TiffTag>& directory, uint32_t id);

}  // namespace cudafilters::denoise::photo
