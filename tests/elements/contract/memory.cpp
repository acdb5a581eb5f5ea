// Which memory frames are in, and sharing contexts, streams and pools with the neighbours.
#include "tests/elements/contract/subject.h"

namespace cudafilters::test {
namespace {

bool is_cuda_caps(const GstCaps* caps, guint index = 0) {
  return gst_caps_features_contains(gst_caps_get_features(caps, index), "memory:CUDAMemory") !=
         FALSE;
}

// Asks for the element's pool and activates it, as a source would.
std::shared_ptr<GstBufferPool> proposed_pool(Harness& harness, const GstVideoInfo& info,
                                             Memory memory) {
  harness.negotiate(info);
  const Owned<GstQuery> query(gst_query_new_allocation(caps_of(info, memory).get(), TRUE));
  ck_assert(gst_pad_peer_query(harness.get()->srcpad, query.get()));
  ck_assert(gst_query_find_allocation_meta(query.get(), GST_VIDEO_META_API_TYPE, nullptr));
  GstBufferPool* pool = nullptr;
  guint size = 0;
  gst_query_parse_nth_allocation_pool(query.get(), 0, &pool, &size, nullptr, nullptr);
  ck_assert(pool != nullptr && gst_buffer_pool_set_config(pool, gst_buffer_pool_get_config(pool)));
  std::shared_ptr<GstBufferPool> active = activated(Owned<GstBufferPool>(pool));
  ck_assert_int_eq(gst_buffer_get_size(acquire(pool).get()), size);
  return active;
}

// Has downstream answer allocation queries with `pool`, which must outlive the harness.
template <guint kHeld = 0>
void offer_pool(Harness& harness, GstBufferPool* pool) {
  const auto answer = [](GstPad* /*pad*/, GstPadProbeInfo* probe, gpointer offered) {
    GstQuery* query = GST_PAD_PROBE_INFO_QUERY(probe);
    if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION) return GST_PAD_PROBE_OK;
    gst_query_add_allocation_pool(query, GST_BUFFER_POOL(offered), 0, kHeld, 0);
    return GST_PAD_PROBE_HANDLED;
  };
  gst_pad_add_probe(harness.get()->sinkpad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, answer, pool,
                    nullptr);
}

bool is_pinned(GstBuffer* buffer) {
  GstMapInfo map;
  ck_assert(gst_buffer_map(buffer, &map, GST_MAP_READ));
  const bool pinned = gpu::is_pinned(map.data);
  gst_buffer_unmap(buffer, &map);
  return pinned;
}

TEST(caps_queries_offer_cuda_memory_only_with_a_gpu) {
  const Owned<GstElement> element = make_element({});
  for (const char* name : {"sink", "src"}) {
    const Owned<GstPad> pad(gst_element_get_static_pad(element.get(), name));
    const Owned<GstCaps> caps(gst_pad_query_caps(pad.get(), nullptr));
    bool offered = false;
    for (guint i = 0; i < gst_caps_get_size(caps.get()); i++)
      offered |= is_cuda_caps(caps.get(), i);
    ck_assert(offered == gpu::exists() && gst_caps_is_empty(caps.get()) == FALSE);
  }
}

TEST(system_memory_is_pinned_for_the_cuda_back_end) {
  const Picture picture = noisy_frame();
  const bool on_gpu = backend_under_test() == Backend::Kind::kCuda;
  Harness harness(subject().active, Memory::kSystem, Memory::kSystem);
  const auto pool = proposed_pool(harness, picture.info(), Memory::kSystem);
  Owned<GstBuffer> in = acquire(pool.get());
  ck_assert(is_pinned(in.get()) == on_gpu);
  gst_buffer_fill(in.get(), 0, picture.bytes().data(), picture.bytes().size());
  const Owned<GstBuffer> out = harness.process(std::move(in));
  ck_assert(out->pool != nullptr && is_pinned(out.get()) == on_gpu);
  ck_assert(read_picture(out.get(), picture) == alone(picture));
}

TEST(an_upstream_pool_of_two_buffers_never_runs_dry) {
  const Picture picture = noisy_frame();
  Owned<GstBufferPool> two(
      on_cuda_memory() ? gpu::new_pool(gpu::context(), picture.info(), gpu::PoolStream::kNone, 2)
                       : Owned<GstBufferPool>(gst_video_buffer_pool_new()));
  GstStructure* config = gst_buffer_pool_get_config(two.get());
  gst_buffer_pool_config_set_params(config, caps_of(picture.info(), memory_under_test()).get(),
                                    picture.info().size, 2, 2);
  ck_assert(gst_buffer_pool_set_config(two.get(), config));
  const auto pool = activated(std::move(two));
  Harness harness(subject().active);
  harness.negotiate(picture.info());
  std::vector<Owned<GstBuffer>> held_downstream(10);
  for (Owned<GstBuffer>& out : held_downstream) {
    // Like a decoder's output, this buffer keeps the pool's buffer alive through a meta.
    const Owned<GstBuffer> source = acquire(pool.get());
    Owned<GstBuffer> in(gst_buffer_copy(source.get()));
    gst_buffer_add_parent_buffer_meta(in.get(), source.get());
    out = harness.process(std::move(in));
  }
  ck_assert(gst_harness_push_event(harness.get(), gst_event_new_eos()));
  ck_assert(harness.messages(GST_MESSAGE_ERROR).empty());
}

TEST(buffers_pass_through_only_if_upstream_knows_how_many_downstream_holds) {
  const Picture picture = noisy_frame();
  for (const bool passthrough_at_first : {false, true}) {
    Harness harness(subject().active, Memory::kSystem, Memory::kSystem);
    offer_pool<5>(harness, nullptr);
    if (passthrough_at_first) set_properties(harness.element(), subject().passthrough);
    harness.negotiate(picture.info());
    const Owned<GstQuery> query(
        gst_query_new_allocation(caps_of(picture.info(), Memory::kSystem).get(), FALSE));
    ck_assert(gst_pad_peer_query(harness.get()->srcpad, query.get()));
    guint reserved = 0;
    gst_query_parse_nth_allocation_pool(query.get(), 0, nullptr, nullptr, &reserved, nullptr);
    ck_assert_int_eq(reserved, passthrough_at_first ? 5 : 0);

    set_properties(harness.element(), subject().passthrough);
    Owned<GstBuffer> in = harness.buffer_of(picture);
    const GstBuffer* address = in.get();
    const Owned<GstBuffer> out = harness.process(std::move(in));
    ck_assert((out.get() == address) == passthrough_at_first &&
              read_picture(out.get(), picture) == picture);
  }
}

TEST_IF(on_cuda_memory(), the_two_pads_may_have_any_two_memories) {
  for (const Memory in : {Memory::kSystem, Memory::kCuda}) {
    for (const Memory out : {Memory::kSystem, Memory::kCuda}) {
      Harness harness(subject().active, in, out);
      for (const int height : {48, 45}) {
        const Picture picture = noisy_frame(70, height, GST_VIDEO_FORMAT_I420);
        ck_assert(harness.process(picture) == alone(picture));
      }
      set_properties(harness.element(), subject().passthrough);
      ck_assert(harness.process(noisy_frame()) == noisy_frame());
    }
  }
}

TEST_IF(on_cuda_memory(), the_output_prefers_the_memory_of_the_input) {
  const GstVideoInfo info = noisy_frame().info();
  for (const auto& [in, other] :
       {std::pair{Memory::kSystem, Memory::kCuda}, std::pair{Memory::kCuda, Memory::kSystem}}) {
    Harness harness(subject().active);
    gst_harness_set_sink_caps(
        harness.get(), gst_caps_merge(caps_of(info, other).release(), caps_of(info, in).release()));
    gst_harness_set_src_caps(harness.get(), caps_of(info, in).release());
    const Owned<GstCaps> chosen(gst_pad_get_current_caps(harness.get()->sinkpad));
    ck_assert(is_cuda_caps(chosen.get()) == (in == Memory::kCuda));
  }
}

TEST_IF(on_cuda_memory(), cuda_memory_is_refused_where_gstreamers_pool_is_too_small) {
  Harness harness(subject().active);
  const auto accepts = [&](int height) {
    const Owned<GstCaps> caps =
        caps_of(noisy_frame(64, 48, GST_VIDEO_FORMAT_NV21).info(), Memory::kCuda);
    gst_caps_set_simple(caps.get(), "height", G_TYPE_INT, height, nullptr);
    return gst_pad_peer_query_accept_caps(harness.get()->srcpad, caps.get()) != FALSE;
  };
  ck_assert(accepts(46) && !accepts(45));
}

TEST_IF(on_cuda_memory(), the_context_and_stream_are_shared_with_upstream) {
  const Picture picture = noisy_frame();
  Harness harness(subject().active);
  const auto pool = proposed_pool(harness, picture.info(), Memory::kCuda);
  Owned<GstBuffer> in = acquire(pool.get());
  void* stream = gpu::stream_of(in.get());
  ck_assert(gpu::context_of(in.get()) == gpu::context() &&
            (stream != nullptr) == gpu::has_streams());
  gpu::upload(picture, in.get());
  const Owned<GstBuffer> out = harness.process(std::move(in));
  ck_assert(gpu::context_of(out.get()) == gpu::context() && gpu::stream_of(out.get()) == stream);
  ck_assert(read_picture(out.get(), picture) == alone(picture));

  const Owned<GstQuery> query(gst_query_new_context("gst.cuda.context"));
  ck_assert(gst_pad_peer_query(harness.get()->srcpad, query.get()));
}

TEST_IF(on_cuda_memory(), downstreams_pool_is_used_only_if_it_is_on_our_context) {
  const Picture picture = noisy_frame();
  const Owned<GstObject> other_context = gpu::new_context();
  for (GstObject* context : {gpu::context(), other_context.get()}) {
    const Owned<GstBufferPool> offered =
        gpu::new_pool(context, picture.info(), gpu::PoolStream::kOwn);
    Harness harness(subject().active);
    offer_pool(harness, offered.get());
    const Owned<GstBuffer> out = harness.process(harness.buffer_of(picture));
    ck_assert((out->pool == offered.get()) == (context == gpu::context()));
    ck_assert(gpu::context_of(out.get()) == gpu::context());
    ck_assert(read_picture(out.get(), picture) == alone(picture));
    const auto upstream = proposed_pool(harness, picture.info(), Memory::kCuda);
    ck_assert(gpu::stream_of(acquire(upstream.get()).get()) == gpu::stream_of(out.get()));
  }
}

TEST_IF(on_cuda_memory(), cuda_caps_may_bring_system_memory_or_another_context) {
  const Picture picture = noisy_frame(70, 45, GST_VIDEO_FORMAT_I420);
  const Owned<GstObject> other_context = gpu::new_context();
  const auto pool =
      activated(gpu::new_pool(other_context.get(), picture.info(), gpu::PoolStream::kOwn));
  Harness harness(subject().active);
  harness.negotiate(picture.info());
  ck_assert(read_picture(harness.process(system_buffer(picture)).get(), picture) == alone(picture));
  Owned<GstBuffer> foreign = acquire(pool.get());
  const auto source = gpu::upload_late(picture.blank(), picture, foreign.get());
  ck_assert(read_picture(harness.process(std::move(foreign)).get(), picture) == alone(picture));
}

TEST_IF(on_cuda_memory(), a_frame_written_late_on_another_stream_is_waited_for) {
  for (const Memory out : {Memory::kCuda, Memory::kSystem}) {
    Harness harness(subject().active, Memory::kCuda, out);
    for (unsigned seed = 1; seed <= 4; seed++) {
      const Picture stale = noisy_frame(640, 360, GST_VIDEO_FORMAT_NV12, seed - 1);
      const Picture picture = noisy_frame(640, 360, GST_VIDEO_FORMAT_NV12, seed);
      Owned<GstBuffer> in = harness.buffer_of(stale);
      const auto source = gpu::upload_late(stale, picture, in.get());
      ck_assert(read_picture(harness.process(std::move(in)).get(), picture) == alone(picture));
    }
  }
}

}  // namespace
}  // namespace cudafilters::test
