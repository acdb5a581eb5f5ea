#include "tests/support/harness.h"

#include <algorithm>

#include "gst/memory/planes.h"

namespace cudafilters::test {

Memory memory_for(const GstVideoInfo& info, Memory wanted) {
  const bool system_only = std::ranges::count(system_only_formats(), info.finfo->format) > 0;
  const bool pool_is_too_small =
      info.finfo->format == GST_VIDEO_FORMAT_NV21 && info.height % 2 != 0;
  return system_only || pool_is_too_small ? Memory::kSystem : wanted;
}

void set_properties(GstElement* element, const Properties& properties) {
  for (const auto& [name, value] : properties) {
    ck_assert_msg(
        g_object_class_find_property(G_OBJECT_GET_CLASS(element), name.c_str()) != nullptr,
        "no property %s", name.c_str());
    gst_util_set_object_arg(G_OBJECT(element), name.c_str(), value.c_str());
  }
}

Owned<GstElement> make_element(const Properties& properties, const std::string& name) {
  GstElement* created = gst_element_factory_make(name.c_str(), nullptr);
  ck_assert_msg(created != nullptr, "no element %s: is GST_PLUGIN_PATH set?", name.c_str());
  Owned<GstElement> element(GST_ELEMENT(gst_object_ref_sink(created)));
  set_properties(created, {{"backend", arguments().backend}});
  set_properties(created, properties);
  if (uses_gpu()) gpu::give_context(created, gpu::context());
  return element;
}

Owned<GstCaps> caps_of(const GstVideoInfo& info, Memory memory) {
  Owned<GstCaps> caps(gst_video_info_to_caps(&info));
  if (memory_for(info, memory) == Memory::kCuda) {
    gst_caps_set_features_simple(caps.get(), gst_caps_features_from_string("memory:CUDAMemory"));
  }
  return caps;
}

Owned<GstBuffer> system_buffer(const Picture& picture) {
  GstVideoInfo info = picture.info();
  Owned<GstBuffer> buffer(gst_buffer_new_memdup(picture.bytes().data(), picture.bytes().size()));
  gst_buffer_add_video_meta_full(buffer.get(), GST_VIDEO_FRAME_FLAG_NONE, info.finfo->format,
                                 info.width, info.height, info.finfo->n_planes, info.offset,
                                 info.stride);
  return buffer;
}

Picture read_picture(GstBuffer* buffer, const GstVideoInfo& info) {
  Picture picture(info.finfo->format, info.width, info.height);
  if (gpu::context_of(buffer) != nullptr) {
    gpu::download(buffer, picture);
    return picture;
  }
  GstVideoFrame from;
  ck_assert(gst_video_frame_map(&from, &info, buffer, GST_MAP_READ));
  // gst_video_frame_copy() would drop the last chroma sample of an odd YUY2 row.
  for (guint i = 0; i < from.info.finfo->n_planes; i++) {
    for (ptrdiff_t y = 0; y < plane_rows(picture.info(), i); y++) {
      std::copy_n(static_cast<const uint8_t*>(from.data[i]) + y * from.info.stride[i],
                  plane_row_bytes(picture.info(), i),
                  &picture.bytes()[picture.info().offset[i] + y * picture.info().stride[i]]);
    }
  }
  gst_video_frame_unmap(&from);
  return picture;
}

void restart(GstHarness* harness, GstState through) {
  gst_element_set_state(harness->element, through);
  for (GstPad* pad : {harness->srcpad, harness->sinkpad}) {
    gst_pad_set_active(pad, FALSE);
    gst_pad_set_active(pad, TRUE);
  }
  gst_harness_play(harness);
  ck_assert(gst_harness_push_event(harness, gst_event_new_stream_start("again")));
}

std::shared_ptr<GstBufferPool> activated(Owned<GstBufferPool> pool) {
  ck_assert(gst_buffer_pool_set_active(pool.get(), TRUE));
  return {pool.release(), [](GstBufferPool* active) {
            gst_buffer_pool_set_active(active, FALSE);
            gst_object_unref(active);
          }};
}

Owned<GstBuffer> acquire(GstBufferPool* pool) {
  GstBuffer* buffer = nullptr;
  GstBufferPoolAcquireParams params{};
  params.flags = GST_BUFFER_POOL_ACQUIRE_FLAG_DONTWAIT;
  ck_assert_msg(gst_buffer_pool_acquire_buffer(pool, &buffer, &params) == GST_FLOW_OK,
                "the pool has run dry");
  return Owned<GstBuffer>(buffer);
}

std::vector<std::string> pop_messages(GstBus* bus, GstMessageType type) {
  std::vector<std::string> texts;
  while (const Owned<GstMessage> message{gst_bus_pop_filtered(bus, type)}) {
    GError* error = nullptr;
    gst_structure_get(gst_message_get_structure(message.get()), "gerror", G_TYPE_ERROR, &error,
                      nullptr);
    texts.emplace_back(error != nullptr ? error->message : "");
    g_clear_error(&error);
  }
  return texts;
}

Harness::Harness(const Properties& properties, Memory in, Memory out)
    : in_(in), out_(out), bus_(gst_bus_new()) {
  const Owned<GstElement> element = make_element(properties);
  gst_element_set_bus(element.get(), bus_.get());
  harness_ = gst_harness_new_with_element(element.get(), "sink", "src");
}

Harness::~Harness() {
  gst_bus_set_flushing(bus_.get(), TRUE);
  gst_harness_teardown(harness_);
}

void Harness::negotiate(const GstVideoInfo& info) {
  GstVideoInfo wanted = info;
  wanted.interlace_mode = interlace_mode;
  wanted.par_n = pixel_aspect.width;
  wanted.par_d = pixel_aspect.height;
  Owned<GstCaps> caps = caps_of(wanted, in_);
  if (caps_ && gst_caps_is_equal(caps.get(), caps_.get()) != FALSE) return;
  caps_ = std::move(caps);
  gst_harness_set_sink_caps(harness_, downstream_caps != nullptr
                                          ? gst_caps_from_string(downstream_caps)
                                          : caps_of(wanted, out_).release());
  gst_harness_set_src_caps(harness_, gst_caps_ref(caps_.get()));
  pool_ = memory_for(info, in_) == Memory::kCuda
              ? activated(gpu::new_pool(gpu::context(), info, gpu::PoolStream::kOwn))
              : nullptr;
}

void Harness::restart() {
  test::restart(harness_, GST_STATE_NULL);
  gst_harness_set_src_caps(harness_, gst_caps_ref(caps_.get()));
}

Owned<GstBuffer> Harness::buffer_of(const Picture& picture) {
  negotiate(picture.info());
  if (!pool_) return system_buffer(picture);
  Owned<GstBuffer> buffer = acquire(pool_.get());
  gpu::upload(picture, buffer.get());
  return buffer;
}

Owned<GstBuffer> Harness::process(Owned<GstBuffer> buffer) {
  const GstFlowReturn flow = gst_harness_push(harness_, buffer.release());
  if (flow != GST_FLOW_OK) {
    const std::vector<std::string> errors = messages(GST_MESSAGE_ERROR);
    ck_abort_msg("%s: %s", gst_flow_get_name(flow),
                 errors.empty() ? "no error posted" : errors[0].c_str());
  }
  Owned<GstBuffer> out(gst_harness_try_pull(harness_));
  ck_assert_msg(out != nullptr, "the frame was dropped");
  return out;
}

Picture Harness::process(const Picture& picture) {
  const Owned<GstBuffer> out = process(buffer_of(picture));
  ck_assert_msg((gpu::context_of(out.get()) != nullptr) ==
                    (memory_for(picture.info(), out_) == Memory::kCuda),
                "%s came out in the wrong memory", picture.describe().c_str());
  return read_picture(out.get(), picture);
}

std::vector<std::string> Harness::messages(GstMessageType type) {
  return pop_messages(bus_.get(), type);
}

}  // namespace cudafilters::test
