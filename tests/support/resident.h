// Test data in a back end's memory.
#pragma once

#include <span>
#include <vector>

#include "kernels/core/workspace.h"
#include "tests/support/picture.h"

namespace cudafilters::test {

// With CUDA, this waits for the work on the default stream.
void download(const void* from, Backend::Kind kind, std::span<std::byte> to);

template <typename T>
std::vector<T> download(const T* from, size_t count, Backend::Kind kind) {
  std::vector<T> values(count);
  download(from, kind, std::as_writable_bytes(std::span(values)));
  return values;
}

template <typename T>
class ResidentArray {
 public:
  ResidentArray(const std::vector<T>& values, Backend::Kind kind)
      : kind_(kind), workspace_(kind), count_(values.size()) {
    workspace_.allocate(
        nullptr, [&](Workspace::Arenas& arenas) { data_ = arenas.history.array<T>(count_); });
    workspace_.upload<T>(data_, values, nullptr);
  }
  ResidentArray(size_t count, T fill, Backend::Kind kind)
      : ResidentArray(std::vector<T>(count, fill), kind) {}

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] std::vector<T> fetch() const { return download(data_, count_, kind_); }

 private:
  Backend::Kind kind_;
  Workspace workspace_;
  size_t count_;
  T* data_ = nullptr;
};

// A copy of a picture's bytes, padding included.
class Resident {
 public:
  Resident(const Picture& picture, Backend::Kind kind)
      : picture_(picture), bytes_(picture.bytes(), kind), image_(picture.image_at(bytes_.data())) {}

  [[nodiscard]] Image image() const { return image_; }
  [[nodiscard]] Picture fetch() const;

 private:
  Picture picture_;
  ResidentArray<uint8_t> bytes_;
  Image image_;
};

}  // namespace cudafilters::test
