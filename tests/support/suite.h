// What every gst-check program here shares: its first argument names the back end to test.
#pragma once

#include <gst/check/gstcheck.h>

#include "kernels/backend.h"

namespace cudafilters::test {

Backend::Kind backend_under_test();
// As the elements' `backend` property spells it.
const char* backend_name();

// The exit status for main(). Without a GPU, the "cuda" back end is reported as skipped.
int run_suite(int argc, char** argv, const char* name);

bool register_test(const char* name, void (*body)());

}  // namespace cudafilters::test

// Defines a test and adds it to the program's suite. GST_CHECKS=name runs it alone.
#define TEST(name)                                                                    \
  void name();                                                                        \
  const bool name##_is_registered = cudafilters::test::register_test(#name, name); \
  void name()
