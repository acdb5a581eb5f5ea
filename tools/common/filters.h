// The filter chain: the plugin's elements, as the settings ask for them.
#pragma once

#include <vector>

#include "tools/common/filter_settings.h"
#include "tools/common/pipeline.h"

namespace cudafilters::common {

struct FilterChain {
  GstElement* denoiser = nullptr;
  GstElement* detector = nullptr;  // null unless a setting needs it
  GstElement* blur = nullptr;      // likewise

  // In order, not yet linked.
  [[nodiscard]] std::vector<GstElement*> elements() const;
};

// Throws Failure, or ConfigError for settings that check_filters() would refuse.
FilterChain add_filters(const Pipeline& pipeline, const FilterSettings& settings);

// Gives a linked chain, which `next` follows, the state that add_filters() would. Elements that
// stay keep their history. Call it between two frames, on the thread that feeds the chain. The
// settings may differ only as FilterSettings::can_change_live_to() allows.
void change_filters(const Pipeline& pipeline, FilterChain& chain, GstElement* next,
                    const FilterSettings& settings);

}  // namespace cudafilters::common
