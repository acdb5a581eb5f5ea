// An element in a GstHarness, fed and read as pictures.
#pragma once

#include <gst/check/gstharness.h>

#include <map>
#include <optional>

#include "tests/support/gpu.h"
#include "tests/support/suite.h"

namespace cudafilters::test {

using Properties = std::map<std::string, std::string>;

enum class Memory { kSystem, kCuda };
inline Memory memory_under_test() { return on_cuda_memory() ? Memory::kCuda : Memory::kSystem; }
// Returns `wanted`, or system memory for a format that cannot be CUDAMemory.
Memory memory_for(const GstVideoInfo& info, Memory wanted);

// The element under test, on the back end under test, with the application's context if it needs
// one.
Owned<GstElement> make_element(const Properties& properties,
                               const std::string& name = arguments().element);
void set_properties(GstElement* element, const Properties& properties);

Owned<GstCaps> caps_of(const GstVideoInfo& info, Memory memory);
// A buffer with the picture's strides and padding, which a video meta describes.
Owned<GstBuffer> system_buffer(const Picture& picture);
// System memory is read by its video meta, if it has one.
Picture read_picture(GstBuffer* buffer, const GstVideoInfo& info);
inline Picture read_picture(GstBuffer* buffer, const Picture& like) {
  GstVideoInfo info;
  gst_video_info_set_format(&info, like.info().finfo->format, like.info().width,
                            like.info().height);
  return read_picture(buffer, info);
}

class Harness {
 public:
  // A format that cannot be CUDAMemory uses system memory, whatever `in` and `out` are.
  explicit Harness(const Properties& properties, Memory in = memory_under_test(),
                   Memory out = memory_under_test());
  ~Harness();
  Harness(const Harness&) = delete;
  Harness& operator=(const Harness&) = delete;

  [[nodiscard]] GstHarness* get() const { return harness_; }
  [[nodiscard]] GstElement* element() const { return harness_->element; }

  // Sends caps for `info` with `interlace_mode` and `pixel_aspect`, unless they are the current
  // ones.
  void negotiate(const GstVideoInfo& info);
  GstVideoInterlaceMode interlace_mode = GST_VIDEO_INTERLACE_MODE_PROGRESSIVE;
  Size pixel_aspect{1, 1};
  const char* downstream_caps = nullptr;  // null for the same video as the input

  // Stops the element, and starts it again with the same caps.
  void restart();

  Owned<GstBuffer> buffer_of(const Picture& picture);
  // Both fail the test unless a frame comes out.
  Owned<GstBuffer> process(Owned<GstBuffer> buffer);
  Picture process(const Picture& picture);

  // The texts of the messages of this type on the element's bus.
  std::vector<std::string> messages(GstMessageType type);
  Owned<GstMessage> pop_message(GstMessageType type) {
    return Owned<GstMessage>(gst_bus_pop_filtered(bus_.get(), type));
  }

 private:
  Memory in_, out_;
  GstHarness* harness_;
  Owned<GstBus> bus_;
  Owned<GstCaps> caps_;
  std::shared_ptr<GstBufferPool> pool_;
};

constexpr auto kWarningOrError =
    static_cast<GstMessageType>(GST_MESSAGE_WARNING | GST_MESSAGE_ERROR);

// Takes the element down to `through` and back to PLAYING, and starts a stream that has no caps
// yet.
void restart(GstHarness* harness, GstState through);
// Activates the pool, and deactivates it when the last copy of the pointer is destroyed.
std::shared_ptr<GstBufferPool> activated(Owned<GstBufferPool> pool);
Owned<GstBuffer> acquire(GstBufferPool* pool);
std::vector<std::string> pop_messages(GstBus* bus, GstMessageType type);

}  // namespace cudafilters::test
