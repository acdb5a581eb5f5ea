// Nothing is allocated for a frame, and nothing is left behind by a pipeline.
#include <dlfcn.h>
#include <malloc.h>

#include <cstring>

#include "tests/elements/contract/subject.h"
#include "tests/support/usage.h"

namespace {

thread_local int allocations = 0;

bool is_in_tbb(const void* code) {
  Dl_info info;
  return dladdr(code, &info) != 0 && std::strstr(info.dli_fname, "/libtbb.so") != nullptr;
}

}  // namespace

// The plugin's C++ allocations come here too. Inlined, they would look mismatched to the compiler.
[[gnu::noinline]] void* operator new(size_t size) {
  allocations++;
  void* memory = malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
[[gnu::noinline]] void* operator new(size_t size, std::align_val_t alignment) {
  allocations++;
  void* memory = memalign(static_cast<size_t>(alignment), size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
// oneTBB allocates a CPU mask to start a worker thread. On a busy machine that can happen during
// any frame, so it is not counted.
[[gnu::noinline]] void* operator new[](size_t size) {
  if (is_in_tbb(__builtin_return_address(0))) allocations--;
  return operator new(size);
}
[[gnu::noinline]] void operator delete[](void* memory) noexcept { free(memory); }
[[gnu::noinline]] void operator delete[](void* memory, size_t /*size*/) noexcept { free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept {
  free(memory);
}
[[gnu::noinline]] void operator delete(void* memory, size_t /*size*/,
                                       std::align_val_t /*alignment*/) noexcept {
  free(memory);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*size*/) noexcept { free(memory); }

namespace cudafilters::test {
namespace {

// Two of the element, so that the frames between them are in the memory under test.
Owned<GstElement> make_pipeline(GstObject* context) {
  Owned<GstElement> pipeline(GST_ELEMENT(gst_object_ref_sink(gst_pipeline_new(nullptr))));
  GstElement* source = gst_element_factory_make_full("videotestsrc", "num-buffers", 2, nullptr);
  GstElement* sink = gst_element_factory_make("fakesink", nullptr);
  const Owned<GstElement> first = make_element(subject().other);
  const Owned<GstElement> second = make_element(subject().other);
  gst_bin_add_many(GST_BIN(pipeline.get()), source, first.get(), second.get(), sink, nullptr);
  ck_assert(gst_element_link(source, first.get()) && gst_element_link(second.get(), sink));
  GstVideoInfo info;
  gst_video_info_set_format(&info, GST_VIDEO_FORMAT_NV12, 320, 240);
  ck_assert(gst_element_link_filtered(first.get(), second.get(),
                                      caps_of(info, memory_under_test()).get()));
  if (context != nullptr) gpu::give_context(pipeline.get(), context);
  return pipeline;
}

void play_and_stop(GstElement* pipeline) {
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  const Owned<GstBus> bus(gst_element_get_bus(pipeline));
  const Owned<GstMessage> end(
      gst_bus_timed_pop_filtered(bus.get(), GST_CLOCK_TIME_NONE,
                                 static_cast<GstMessageType>(GST_MESSAGE_EOS | GST_MESSAGE_ERROR)));
  gst_element_set_state(pipeline, GST_STATE_NULL);
  gst_task_cleanup_all();  // the thread that completed the change to PLAYING may still hold a
                           // reference
  ck_assert(GST_MESSAGE_TYPE(end.get()) == GST_MESSAGE_EOS);
}

TEST(a_frame_allocates_nothing) {
  const Picture picture = noisy_frame(96, 140);
  for (const auto& [properties, out] :
       {std::pair{subject().active, Memory::kSystem},
        std::pair{subject().active, memory_under_test()},
        std::pair{subject().other, memory_under_test()},
        std::pair{subject().temporal.value_or(subject().other), memory_under_test()}}) {
    Harness harness(properties, memory_under_test(), out);
    const Owned<GstBuffer> in = harness.buffer_of(picture);
    const auto process = [&] {
      return harness.process(Owned<GstBuffer>(gst_buffer_ref(in.get())));
    };
    const int before_first = allocations;
    Owned<GstBuffer> first = process();
    const GstBuffer* first_out = first.get();
    first.reset();
    ck_assert_msg(allocations > before_first, "the plugin's allocations are not being counted");
    const Usage usage;
    const int before = allocations;
    for (int i = 0; i < 100; i++) ck_assert(process().get() == first_out);
    ck_assert_int_eq(allocations - before, 0);
    expect_flat(usage, picture.bytes().size() * 10);
  }
}

TEST(memory_is_flat_over_a_hundred_starts) {
  const Owned<GstElement> pipeline = make_pipeline(nullptr);
  for (int i = 0; i < 10; i++) play_and_stop(pipeline.get());
  const Usage usage;
  for (int i = 0; i < 100; i++) play_and_stop(pipeline.get());
  expect_flat(usage, size_t{1} << 20);
}

TEST_IF(uses_gpu(), ten_pipelines_release_the_applications_context) {
  Owned<GstObject> context = gpu::new_context();
  static gpointer alive;  // static, since GObject may clear it after a failed check has returned
  alive = context.get();
  g_object_add_weak_pointer(G_OBJECT(context.get()), &alive);
  play_and_stop(make_pipeline(context.get()).get());
  const Usage usage;
  for (int i = 0; i < 10; i++) play_and_stop(make_pipeline(context.get()).get());
  expect_flat(usage, size_t{1} << 20);
  context.reset();
  ck_assert_msg(alive == nullptr, "the context is still referenced");
}

}  // namespace
}  // namespace cudafilters::test
