// The contract suite checks what every element promises. This file is all that it knows of each
// one.
#pragma once

#include <optional>

#include "tests/support/harness.h"

namespace cudafilters::test {

struct Subject {
  // Two sets of properties that change a noisy frame in different ways, and keep no history.
  Properties active, other;
  // Set on top of `active`, these leave frames unchanged.
  Properties passthrough;
  // A controllable double property that gives passthrough at 0, or null if there is none.
  const char* strength;
  // Properties with which earlier frames affect the result, if the element has any.
  std::optional<Properties> temporal = std::nullopt;
};

inline const Subject& subject() {
  static const std::map<std::string, Subject> subjects = {
      {"cudabm3d",
       {{{"sigma", "20"}, {"temporal", "false"}},
        {{"sigma", "9"}, {"preset", "fast"}, {"temporal", "false"}},
        {{"sigma", "0"}},
        "sigma",
        Properties{}}},
      {"cudagaussianblur",
       {{{"sigma", "2"}},
        {{"sigma", "9"}, {"regions", "9,9,50,40; 70,5,90,60,40,50"}},
        {{"sigma", "0"}},
        "sigma"}},
      {"cudahog",
       {{{"view", "overlay"}},
        {{"view", "glyphs"}, {"model", "people"}},
        {{"view", "none"}},
        nullptr,
        Properties{{"model", "people"}, {"mode", "cover"}, {"view", "boxes"}}}},
  };
  return subjects.at(arguments().element);
}

inline Picture noisy_frame(int width = 96, int height = 64,
                           GstVideoFormat format = GST_VIDEO_FORMAT_NV12, unsigned seed = 1) {
  return Picture::scene(format, width, height).with_noise(20, seed);
}

// What a new element makes of this frame alone, in system memory.
inline Picture alone(const Picture& picture, const Properties& properties = subject().active) {
  return Harness(properties, Memory::kSystem, Memory::kSystem).process(picture);
}

}  // namespace cudafilters::test
