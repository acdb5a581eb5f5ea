// A differential test. The subject chain lives through every change, flush and restart, and gets
// buffers of random layout and memory. The reference chain gets plain buffers in system memory, and
// is made anew whenever the subject should have reset its history. Their results must be equal.
#include "tests/elements/torture/chain_harness.h"
#include "tests/elements/torture/segment.h"

namespace cudafilters::test {
namespace {

std::vector<uint8_t> descriptor_of(GstBuffer* buffer) {
  GstCustomMeta* meta = gst_buffer_get_custom_meta(buffer, "GstHogMeta");
  if (meta == nullptr) return {};
  GstBuffer* data =
      gst_value_get_buffer(gst_structure_get_value(gst_custom_meta_get_structure(meta), "data"));
  std::vector<uint8_t> bytes(gst_buffer_get_size(data));
  expect(bytes.empty() || gst_buffer_extract(data, 0, bytes.data(), bytes.size()) == bytes.size(),
         "the descriptor cannot be read");
  return bytes;
}

std::vector<std::array<guint, 5>> regions_of(GstBuffer* buffer) {
  std::vector<std::array<guint, 5>> regions;
  gpointer position = nullptr;
  while (const GstMeta* meta = gst_buffer_iterate_meta_filtered(
             buffer, &position, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)) {
    const auto& region = *reinterpret_cast<const GstVideoRegionOfInterestMeta*>(meta);
    regions.push_back({region.roi_type, region.x, region.y, region.w, region.h});
  }
  return regions;
}

class DifferentialTest {
 public:
  explicit DifferentialTest(unsigned seed)
      : rng_(seed), links_(random_links(rng_)), segment_(rng_), subject_(links_, rng_.one_in(2)) {
    start_stream();
  }

  void step() {
    switch (rng_.between(0, 9)) {
      case 0:
      case 1:
        next_segment();
        break;
      case 2:
        flush();
        break;
      case 3:
        restart(subject_.get(), rng_.one_in(2) ? GST_STATE_READY : GST_STATE_NULL);
        start_stream();
        break;
      case 4:
        gst_harness_push_upstream_event(subject_.get(), gst_event_new_reconfigure());
        break;
      default:
        change_properties();
    }
    for (int count = rng_.between(1, 3); count > 0; count--) compare_next_frame();
  }

  void finish() {
    expect(gst_harness_push_event(subject_.get(), gst_event_new_eos()), "the end was refused");
    expect(gst_harness_buffers_in_queue(subject_.get()) == 0, "a frame came out twice");
  }

 private:
  void start_stream() {
    gst_harness_set_src_caps(subject_.get(), segment_.caps().release());
    Links plain = links_;
    for (Link& link : plain) link.output = Memory::kSystem;
    reference_ = std::make_unique<ChainHarness>(plain, false);
    gst_harness_set_src_caps((*reference_).get(),
                             caps_of(segment_.info(), Memory::kSystem).release());
  }

  void next_segment() {
    const GstVideoInfo before = segment_.info();
    do segment_ = Segment(rng_);
    while (gst_video_info_is_equal(&before, &segment_.info()) != FALSE);
    start_stream();
  }

  void flush() {
    gst_harness_push_event(subject_.get(), gst_event_new_flush_start());
    gst_harness_push_event(subject_.get(), gst_event_new_flush_stop(TRUE));
    start_stream();
  }

  void change_properties() {
    Link& link = links_[rng_.between(0, 2)];
    const Properties changes = random_properties(link.element, rng_);
    for (const auto& [name, value] : changes) link.properties[name] = value;
    for (const ChainHarness* chain : {&subject_, reference_.get()})
      set_properties(element_in(chain->get()->element, link.element).get(), changes);
  }

  void compare_next_frame() {
    const SourceFrame frame = segment_.frame(frames_++);
    Owned<GstBuffer> in = segment_.random_buffer(frame, rng_);
    // A second reference makes the buffer read-only, as it is after a tee.
    const Owned<GstBuffer> shared(rng_.one_in(3) ? gst_buffer_ref(in.get()) : nullptr);
    const Owned<GstBuffer> out = subject_.process(std::move(in));
    const Owned<GstBuffer> expected =
        reference_->process(stamped(system_buffer(frame.picture), frame));
    expect_stamp(out.get(), frame);
    expect(!shared || (regions_of(shared.get()).size() == 1 && descriptor_of(shared.get()).empty()),
           "a shared buffer was changed" + describe_case(frame));
    expect(
        read_picture(out.get(), segment_.info()) == read_picture(expected.get(), segment_.info()),
        "the pictures differ" + describe_case(frame));
    expect(descriptor_of(out.get()) == descriptor_of(expected.get()),
           "the descriptors differ" + describe_case(frame));
    expect(regions_of(out.get()) == regions_of(expected.get()),
           "the detections differ" + describe_case(frame));
  }

  [[nodiscard]] std::string describe_case(const SourceFrame& frame) const {
    std::string text = " at frame " + std::to_string(frame.number) + ", " +
                       frame.picture.describe() + ", " +
                       gst_video_interlace_mode_to_string(segment_.info().interlace_mode);
    for (const Link& link : links_) {
      text += " ! " + link.element;
      for (const auto& [name, value] : link.properties)
        text.append(" ").append(name).append("=").append(value);
    }
    return text;
  }

  Rng rng_;
  Links links_;
  Segment segment_;
  ChainHarness subject_;
  std::unique_ptr<ChainHarness> reference_;
  int frames_ = 0;
};

TEST(results_depend_on_neither_layout_nor_memory_nor_the_past) { torture<DifferentialTest>(200); }

}  // namespace
}  // namespace cudafilters::test
