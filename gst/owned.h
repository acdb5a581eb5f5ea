// Scoped ownership of GStreamer's references and object locks.
#pragma once

#include <gst/gst.h>

#include <memory>

namespace cudafilters {

struct Unref {
  void operator()(GstMiniObject* object) const { gst_mini_object_unref(object); }
  void operator()(GstBuffer* buffer) const { gst_buffer_unref(buffer); }
  void operator()(GstCaps* caps) const { gst_caps_unref(caps); }
  void operator()(GstContext* context) const { gst_context_unref(context); }
  void operator()(GstMessage* message) const { gst_message_unref(message); }
  void operator()(GstQuery* query) const { gst_query_unref(query); }
  void operator()(GstSample* sample) const { gst_sample_unref(sample); }

  template <typename Object>
  void operator()(Object* object) const {
    gst_object_unref(object);
  }
};

// Takes over one reference to a GObject or to one of the types above.
template <typename T>
using Owned = std::unique_ptr<T, Unref>;

class ObjectLock {
 public:
  explicit ObjectLock(gpointer object) : object_(GST_OBJECT(object)) { GST_OBJECT_LOCK(object_); }
  ~ObjectLock() { GST_OBJECT_UNLOCK(object_); }
  ObjectLock(const ObjectLock&) = delete;
  ObjectLock& operator=(const ObjectLock&) = delete;

 private:
  GstObject* object_;
};

// Copies a value that the object's lock guards.
template <typename T>
T locked_copy(gpointer object, const T& guarded) {
  const ObjectLock lock(object);
  return guarded;
}

}  // namespace cudafilters
