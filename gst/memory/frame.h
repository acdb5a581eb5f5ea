// Frames with addresses that kernels can use: mapped buffers, and staging copies of them.
#pragma once

#include "gst/memory/device.h"
#include "gst/memory/planes.h"

namespace cudafilters {

// Thrown for a buffer that does not hold what its caps promise.
class BadBuffer : public Error {
 public:
  using Error::Error;
};

struct Frame {
  enum class Place { kHost, kDevice, kOtherContext };

  PlaneAddresses planes;
  Place place = Place::kHost;
};

// The crop meta, if it picks a picture of the caps' size out of a larger buffer.
const GstVideoCropMeta* crop_to_apply(GstBuffer* buffer, const GstVideoInfo& info);

// Whether an element that knows nothing of GstVideoMeta can read the buffer.
bool has_default_layout(GstBuffer* buffer, const GstVideoInfo& info);

// In GStreamer's default layout, interlaced 4:2:0 has an even number of chroma rows: 244 for a
// height of 486, where the kernels write 243. This copies the spare row from the previous row of
// the same field. The frame must be in host memory.
void fill_spare_chroma_row(const GstVideoInfo& info, const Frame& frame);

// CUDAMemory is mapped on the device, and all other memory on the host.
class MappedFrame : public Frame {
 public:
  MappedFrame(GstBuffer* buffer, const GstVideoInfo& info, GstMapFlags access,
              const Device* device);
  MappedFrame(const MappedFrame&) = delete;
  MappedFrame& operator=(const MappedFrame&) = delete;

  SharedStream stream;  // the CUDA stream that the memory names, if any

 private:
  struct Mapping : GstVideoFrame {
    Mapping() : GstVideoFrame() {}
    ~Mapping() {
      if (buffer != nullptr) gst_video_frame_unmap(this);
    }
  } mapping_;
};

// Our own frame in the back end's memory, for a buffer that the kernels cannot use where it is.
class StagingFrame : public Frame {
 public:
  StagingFrame(const GstVideoInfo& info, Place where, const Device& device, Stream stream);

 private:
  std::shared_ptr<uint8_t> memory_;
};

// Copies the first `planes` planes. libgstcuda could stage a frame itself, but some versions lose
// I420 chroma when they do.
void queue_copy(const GstVideoInfo& info, guint planes, const Frame& from, const Frame& to,
                const Device& device, Stream stream);

}  // namespace cudafilters
