// The torture tests' random numbers, and the loop that runs their trials.
#pragma once

#include <glib.h>

#include <cstdio>
#include <random>
#include <string>
#include <vector>

#include "kernels/core/backend.h"

namespace cudafilters::test {

class Rng {
 public:
  explicit Rng(unsigned seed) : engine_(seed) {}

  // Not a std distribution, so that a seed means the same with every library.
  int between(int min, int max) {
    return min + static_cast<int>(engine_() % static_cast<unsigned>(max - min + 1));
  }
  bool one_in(int count) { return between(1, count) == 1; }
  unsigned seed() { return engine_(); }

  template <typename T>
  T pick(const std::vector<T>& choices) {
    return choices[engine_() % choices.size()];
  }

 private:
  std::mt19937 engine_;
};

// Unlike ck_assert, this unwinds, so that threads and pipelines stop.
inline void expect(bool condition, const std::string& otherwise) {
  if (!condition) throw Error(otherwise);
}

inline unsigned number_from_environment(const char* name, unsigned if_unset) {
  const char* text = g_getenv(name);
  guint64 number = if_unset;
  expect(text == nullptr || g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT, &number, nullptr),
         std::string(name) + " is not a whole number");
  return number;
}

// Makes one Trial after another, each from a seed of its own, so that a failure late in a long run
// can be repeated at once.
template <typename Trial>
void torture(unsigned default_steps) {
  constexpr unsigned kStepsInTrial = 25;
  unsigned seed = number_from_environment("TORTURE_SEED", 1);
  const unsigned steps = number_from_environment("TORTURE_STEPS", default_steps);
  for (unsigned done = 0; done < steps; done += kStepsInTrial, seed++) {
    // Printed first, so that the seed is known even if the trial crashes or hangs.
    std::printf("TORTURE_SEED=%u\n", seed);
    std::fflush(stdout);
    try {
      Trial trial(seed);
      for (unsigned step = 0; step < kStepsInTrial; step++) trial.step();
      trial.finish();
    } catch (const Error& error) {
      throw Error("TORTURE_SEED=" + std::to_string(seed) + ": " + error.what());
    }
  }
}

}  // namespace cudafilters::test
