#include "tests/support/suite.h"

#include <vector>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#include "tests/support/gpu.h"

namespace cudafilters::test {
namespace {

constexpr int kSkipped = 77;

struct Test {
  const char* name;
  void (*body)();
  bool (*applies)();
};

std::vector<Test>& tests() {
  static std::vector<Test> registered;
  return registered;
}

Arguments given;

void run_test(int index) {
  const Test& test = tests()[index];
  tcase_fn_start(test.name, __FILE__, __LINE__);
  static std::string failure;
  try {
    failure.clear();
    test.body();
  } catch (const std::exception& error) {
    failure = error.what();
  }
  ck_assert_msg(failure.empty(), "%s", failure.c_str());
  gst_task_cleanup_all();
}

void start_gstreamer() {
#ifdef __SANITIZE_ADDRESS__
  const __lsan::ScopedDisabler registering_a_tracer_leaks;
#endif
  g_setenv("CK_FORK", "no", TRUE);  // CUDA does not survive a fork
  gst_check_init(nullptr, nullptr);
}

int run_suite(const char* name) {
  start_gstreamer();
  // These are the only reasons to skip: otherwise, kernels that a GPU cannot load must fail.
  if (uses_gpu() && !gpu::exists()) {
    g_print("skipped: there is no GPU, or this build has no CUDA\n");
    return kSkipped;
  }
  if (g_getenv("CUDA_FORCE_PTX_JIT") != nullptr && !gpu::can_compile_ptx()) {
    g_print("skipped: the driver is older than the toolkit, and cannot compile its PTX\n");
    return kSkipped;
  }
  Suite* suite = suite_create(name);
  TCase* cases = tcase_create(given.backend.c_str());
  suite_add_tcase(suite, cases);
  for (int i = 0; i < static_cast<int>(tests().size()); i++) {
    if (tests()[i].applies()) _tcase_add_test(cases, run_test, tests()[i].name, 0, 0, i, i + 1);
  }
  // Before gst-check shuts GStreamer down, which is when the leaks tracer reports.
  tcase_add_unchecked_fixture(cases, nullptr, gpu::release_context);
  return gst_check_run_suite(suite, name, name) == 0 ? 0 : 1;
}

}  // namespace

const Arguments& arguments() { return given; }

bool register_test(const char* name, void (*body)(), bool (*applies)()) {
  tests().push_back({name, body, applies});
  return true;
}

}  // namespace cudafilters::test

int main(int argc, char** argv) {
  using cudafilters::test::given;
  if (argc > 1) given.backend = argv[1];
  if (argc > 2) given.memory = argv[2];
  if (argc > 3) given.element = argv[3];
  return cudafilters::test::run_suite(program_invocation_short_name);
}
