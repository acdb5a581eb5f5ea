// A chain without queues, which gives each frame back before the push returns.
#pragma once

#include "tests/elements/torture/chain.h"

namespace cudafilters::test {

class ChainHarness {
 public:
  ChainHarness(const Links& links, bool takes_strides) : bus_(gst_bus_new()) {
    const Owned<GstElement> chain = make_chain(links);
    gst_element_set_bus(chain.get(), bus_.get());
    harness_ = gst_harness_new_with_element(chain.get(), "sink", "src");
    if (takes_strides)
      gst_harness_add_propose_allocation_meta(harness_, GST_VIDEO_META_API_TYPE, nullptr);
  }
  ~ChainHarness() {
    gst_bus_set_flushing(bus_.get(), TRUE);
    gst_harness_teardown(harness_);
  }
  ChainHarness(const ChainHarness&) = delete;
  ChainHarness& operator=(const ChainHarness&) = delete;

  [[nodiscard]] GstHarness* get() const { return harness_; }

  Owned<GstBuffer> process(Owned<GstBuffer> buffer) {
    const GstFlowReturn flow = gst_harness_push(harness_, buffer.release());
    for (const std::string& text : pop_messages(bus_.get(), kWarningOrError))
      expect(is_about_a_random_mask(text), text);
    expect(flow == GST_FLOW_OK, gst_flow_get_name(flow));
    Owned<GstBuffer> out(gst_harness_try_pull(harness_));
    expect(out != nullptr, "a frame was dropped");
    return out;
  }

 private:
  Owned<GstBus> bus_;
  GstHarness* harness_;
};

}  // namespace cudafilters::test
