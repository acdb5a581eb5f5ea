// Phones store their video sideways, with a tag that says so. Masks are drawn on the upright
// picture, and the detector finds only upright people.
#pragma once

#include "tools/common/pipeline.h"

namespace cudafilters::common {

// The elements that turn the decoded video of this pad upright, or none if its tags ask for no
// turn. The pad must have reached its first buffer.
std::vector<GstElement*> add_upright_turn(const Pipeline& pipeline, GstPad* pad);

}  // namespace cudafilters::common
