// What the JPEG reader and writer share.
#pragma once

// jpeglib.h needs this first.
#include <cstdio>
//
#include <jpeglib.h>

#include <type_traits>

#include "tools/denoise/photo/error_trap.h"

namespace cudafilters::denoise::photo {

// libjpeg's compressor or decompressor. It prints nothing, and heeds a stop request.
template <typename State>
struct JpegCodec : State {
  JpegCodec(const Task& task, ErrorTrap::MakeFailure make_failure)
      : State{}, trap(task, make_failure) {
    this->err = jpeg_std_error(&errors);
    this->client_data = this;
    errors.error_exit = fail;
    errors.emit_message = [](j_common_ptr, int) {};
    trap.run([&] {
      if constexpr (std::is_same_v<State, jpeg_compress_struct>) {
        jpeg_create_compress(this);
      } else {
        jpeg_create_decompress(this);
      }
    });
    monitor.progress_monitor = [](j_common_ptr state) { of(state).trap.leave_if_stopped(); };
    this->progress = &monitor;
  }
  ~JpegCodec() { jpeg_destroy(reinterpret_cast<j_common_ptr>(static_cast<State*>(this))); }
  JpegCodec(const JpegCodec&) = delete;
  JpegCodec& operator=(const JpegCodec&) = delete;

  static JpegCodec& of(j_common_ptr state) { return *static_cast<JpegCodec*>(state->client_data); }
  [[noreturn]] static void fail(j_common_ptr state) {
    std::array<char, JMSG_LENGTH_MAX> message{};
    state->err->format_message(state, message.data());
    of(state).trap.fail(message.data());
  }

  ErrorTrap trap;
  jpeg_error_mgr errors{};
  jpeg_progress_mgr monitor{};
};

// One row of MCUs, in which libjpeg gives and takes planes. It is padded to whole blocks.
class JpegBand {
 public:
  explicit JpegBand(const Image& image);

  [[nodiscard]] int height() const { return static_cast<int>(rows_[0].size()); }
  [[nodiscard]] JSAMPIMAGE planes() { return planes_.data(); }
  // `top` is the band's first row in the image.
  void store(int top) const;
  void load(int top);

 private:
  const Image& image_;
  const size_t stride_;
  std::vector<JSAMPLE> samples_;
  std::array<std::vector<JSAMPROW>, 3> rows_;
  std::array<JSAMPARRAY, 3> planes_{};
};

}  // namespace cudafilters::denoise::photo
