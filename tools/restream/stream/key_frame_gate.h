#pragma once

namespace cudafilters::restream::stream {

// Keeps a decoder's input valid when frames are dropped. It starts closed, and only a key frame
// opens it, since the frames in between refer to ones that the decoder never got.
class KeyFrameGate {
 public:
  // Whether the frame may pass.
  bool admit(bool is_key_frame) {
    is_open_ = is_open_ || is_key_frame;
    return is_open_;
  }
  void close() { is_open_ = false; }
  [[nodiscard]] bool is_open() const { return is_open_; }

 private:
  bool is_open_ = false;
};

}  // namespace cudafilters::restream::stream
