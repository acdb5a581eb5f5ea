// All three elements, one after another, and the settings that they may be given at any time.
#pragma once

#include "tests/elements/torture/rng.h"
#include "tests/support/harness.h"

namespace cudafilters::test {

struct Link {
  std::string element;
  Properties properties;
  std::optional<Memory> output;  // unset for whatever downstream takes
  bool has_queue = false;        // after it
};
using Links = std::vector<Link>;

// The denoiser with its defaults, the people detector, and a blur of the people that it finds.
Links default_links();
// The same three in a random order, with random memory between them.
Links random_links(Rng& rng);

// One to four of the element's properties, with values that are valid in any combination.
Properties random_properties(const std::string& element, Rng& rng);

// A bin with the pads "sink" and "src". Each element in it has its factory's name.
// Random masks, sizes and labels often do not suit each other, and the blur rightly says so.
bool is_about_a_random_mask(const std::string& warning);

Owned<GstElement> make_chain(const Links& links);
Owned<GstElement> element_in(GstElement* chain, const std::string& name);

}  // namespace cudafilters::test
