#include "tools/restream/ingest/wanted_filters.h"

namespace cudafilters::restream::ingest {

void WantedFilters::set(const common::FilterSettings& settings) {
  const std::lock_guard lock(lock_);
  if (settings.text_of(common::kRegions) != given_.text_of(common::kRegions)) shape_.reset();
  given_ = settings;
  update();
}

void WantedFilters::note_new_source() {
  const std::lock_guard lock(lock_);
  shape_.reset();
  update();
}

WantedFilters::Settings WantedFilters::get() const {
  const std::lock_guard lock(lock_);
  return tied_;
}

WantedFilters::Settings WantedFilters::get_for_frame(int width, int height) {
  const std::lock_guard lock(lock_);
  if (!shape_) {
    shape_ = {width, height};
    update();
  }
  return tied_;
}

void WantedFilters::update() {
  common::FilterSettings settings = given_;
  if (shape_) settings.keep_shape_of_fractions(shape_->first, shape_->second);
  if (!tied_ || *tied_ != settings)
    tied_ = std::make_shared<const common::FilterSettings>(settings);
}

}  // namespace cudafilters::restream::ingest
