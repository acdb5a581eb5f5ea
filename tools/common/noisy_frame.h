#pragma once

#include "tools/common/filters.h"

namespace cudafilters::common {

// Keeps a frame from before the denoiser, with the masks on, to show beside the denoised one. It
// goes through the chain's own blur with the denoised frame's boxes, so the two masks are the same.
// Call it on the chain's thread, which it must outlive.
class NoisyFrame {
 public:
  // Call it once for each blur that joins the chain. The blur may be null.
  void watch(GstElement* blur);

  // Call it for each frame that enters the chain, at a pad that has its caps.
  void enter(const FilterChain& chain, GstPad* pad, GstBuffer* frame, bool is_wanted);
  // Call it for each frame that leaves. True means that it is the noisy one, and must be dropped.
  bool intercept(GstPad* pad, GstBuffer* frame);
  // For the frame that has just left. Null unless it was wanted.
  Owned<GstSample> take() { return std::move(masked_); }

 private:
  Owned<GstBuffer> unmasked_;
  Owned<GstSample> masked_;
  bool is_in_blur_ = false;
};

}  // namespace cudafilters::common
