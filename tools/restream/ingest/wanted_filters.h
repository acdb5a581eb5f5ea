#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "tools/common/filter_settings.h"

namespace cudafilters::restream::ingest {

// The filter settings that a camera's next frame must have. Any thread may call it.
//
// Regions in fractions are tied to the shape of the first frame that they meet, so that a camera
// that comes back turned is noticed. The tie lasts until the regions or the source change.
class WantedFilters {
 public:
  // A new pointer stands for each change.
  using Settings = std::shared_ptr<const common::FilterSettings>;

  explicit WantedFilters(const common::FilterSettings& settings) { set(settings); }

  void set(const common::FilterSettings& settings);
  void note_new_source();
  [[nodiscard]] Settings get() const;
  Settings get_for_frame(int width, int height);

 private:
  void update();

  mutable std::mutex lock_;
  common::FilterSettings given_;
  std::optional<std::pair<int, int>> shape_;
  Settings tied_;
};

}  // namespace cudafilters::restream::ingest
