// Frames that kernels can reach: mapped buffers, and our own memory to stage them in.
#pragma once

#include "gst/memory/device.h"
#include "gst/memory/planes.h"

namespace cudafilters {

struct Frame {
  enum class Place { kHost, kDevice, kOtherContext };

  PlaneAddresses planes;
  Place place = Place::kHost;
};

// The crop meta, if it picks a picture of the caps' size out of a larger buffer.
const GstVideoCropMeta* crop_to_apply(GstBuffer* buffer, const GstVideoInfo& info);

// Whether an element that knows nothing of GstVideoMeta can read the buffer.
bool has_default_layout(GstBuffer* buffer, const GstVideoInfo& info);

// Interlaced 4:2:0 of 486 rows and the like has one more chroma row than its height implies, but
// only in the default layout. This fills it, in host memory, from the row above it in its field.
void fill_spare_chroma_row(const GstVideoInfo& info, const Frame& frame);

// CUDAMemory is mapped on the device, and all other memory on the host.
class MappedFrame : public Frame {
 public:
  MappedFrame(GstBuffer* buffer, const GstVideoInfo& info, GstMapFlags access,
              const Device* device);
  MappedFrame(const MappedFrame&) = delete;
  MappedFrame& operator=(const MappedFrame&) = delete;

  SharedStream stream;  // that its memory is used on, if it names one

 private:
  struct Mapping : GstVideoFrame {
    Mapping() : GstVideoFrame() {}
    ~Mapping() {
      if (buffer != nullptr) gst_video_frame_unmap(this);
    }
  } mapping_;
};

class StagingFrame : public Frame {
 public:
  StagingFrame(const GstVideoInfo& info, Place where, const Device& device, Stream stream);

 private:
  std::shared_ptr<uint8_t> memory_;
};

// Plane by plane: libgstcuda's own staging copy loses I420 chroma in some versions.
void queue_copy(const GstVideoInfo& info, guint planes, const Frame& from, const Frame& to,
                const Device& device, Stream stream);

}  // namespace cudafilters
