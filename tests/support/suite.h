// What every gst-check program here shares.
//
//   PROGRAM cpu|cuda [system|cudamemory [ELEMENT]]
//
// names the back end, the memory of the frames, and the element to test. A combination that the
// machine cannot run exits as skipped.
#pragma once

#include <gst/check/gstcheck.h>
#undef fail  // a name that the C++ streams need

#include <string>

#include "kernels/core/backend.h"

namespace cudafilters::test {

struct Arguments {
  std::string backend = "cpu";
  std::string memory = "system";
  std::string element = "cudabm3d";
};
const Arguments& arguments();

inline Backend::Kind backend_under_test() {
  return arguments().backend == "cuda" ? Backend::Kind::kCuda : Backend::Kind::kCpu;
}
inline bool on_cuda_memory() { return arguments().memory == "cudamemory"; }
inline bool uses_gpu() { return on_cuda_memory() || backend_under_test() == Backend::Kind::kCuda; }

bool register_test(const char* name, void (*body)(), bool (*applies)());

}  // namespace cudafilters::test

// Defines a test for the combinations in which `condition` holds. GST_CHECKS=name runs it alone.
#define TEST_IF(condition, name)                                      \
  void name();                                                        \
  const bool name##_is_registered =                                   \
      register_test(#name, name, []() -> bool { return condition; }); \
  void name()
#define TEST(name) TEST_IF(true, name)
