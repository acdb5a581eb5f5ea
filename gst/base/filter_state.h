// What the three parts of the base class share. filter.cpp has the type, its properties and its
// state changes, negotiation.cpp has caps and pools, and streaming.cpp has buffers and events.
#pragma once

#include <atomic>

#include "gst/base/errors.h"
#include "gst/base/filter.h"
#include "gst/base/runner.h"

GST_DEBUG_CATEGORY_EXTERN(cudafilters_debug);
#define GST_CAT_DEFAULT cudafilters_debug

namespace cudafilters {

enum class BackendChoice { kAuto, kCuda, kCpu };

struct FilterState {
  struct Settings {
    BackendChoice backend = BackendChoice::kAuto;
    int device_id = -1;
    guint threads = 0;
  };

  // Set by start(), and cleared by stop().
  struct Started {
    BackendChoice backend = BackendChoice::kAuto;
    std::shared_ptr<Device> device;  // the CPU back end opens it only for CUDAMemory
  };

  // Made anew for each pair of caps, and destroyed by stop().
  struct Negotiated {
    Runner runner;
    bool output_is_video;
    bool pads_share_memory_type;
    // From downstream's answer to the allocation query.
    bool downstream_takes_strides = false;
    guint buffers_held_downstream = 0;
    bool pool_is_active = false;
  };

  explicit FilterState(GstElement* element) : errors(element) {}

  // These two are under the object lock.
  Settings settings;
  Started started;

  // Makes a slow kernel give up its frame, so that a flush or a shutdown need not wait for it.
  std::atomic<bool> stop = false;
  ErrorReporter errors;

  // The rest belongs to the streaming thread.
  std::unique_ptr<Negotiated> negotiated;
  // Upstream keeps its pool when only our output is renegotiated, so this outlives `negotiated`.
  guint buffers_reserved_upstream = 0;
  bool settings_are_passthrough = false;
  bool frame_passes_through = false;
};

inline FilterState& state_of(gpointer filter) {
  return *static_cast<GstCudaFiltersBase*>(filter)->state;
}

inline const GstCudaFiltersBaseClass& class_of(gpointer filter) {
  return *reinterpret_cast<GstCudaFiltersBaseClass*>(G_OBJECT_GET_CLASS(filter));
}

// GstBaseTransform's own methods, to chain up to.
GstBaseTransformClass& base_transform_class();

// Takes the object lock, and notifies of a change in active-backend.
void set_started(GstBaseTransform* filter, FilterState::Started started);

// Has the subclass copy its settings. If they are invalid, this posts the error and returns false.
bool take_settings(GstBaseTransform* filter);
// The same for negotiation, which leaves an error for the next frame to post, so that it is posted
// only once.
void take_settings_quietly(GstBaseTransform* filter);

void install_negotiation_methods(GstBaseTransformClass* klass);
void install_streaming_methods(GstBaseTransformClass* klass);

}  // namespace cudafilters
