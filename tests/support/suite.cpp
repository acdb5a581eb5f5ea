#include "tests/support/suite.h"

#include <string_view>
#include <vector>

namespace cudafilters::test {
namespace {

constexpr int kSkipped = 77;
const char* chosen_backend = "cpu";

struct Test {
  const char* name;
  void (*body)();
};

std::vector<Test>& tests() {
  static std::vector<Test> registered;
  return registered;
}

}  // namespace

bool register_test(const char* name, void (*body)()) {
  tests().push_back({name, body});
  return true;
}

Backend::Kind backend_under_test() {
  return std::string_view(chosen_backend) == "cuda" ? Backend::Kind::kCuda : Backend::Kind::kCpu;
}

const char* backend_name() { return chosen_backend; }

int run_suite(int argc, char** argv, const char* name) {
  if (argc > 1) chosen_backend = argv[1];
  g_setenv("CK_FORK", "no", TRUE);  // CUDA does not survive a fork
  gst_check_init(nullptr, nullptr);
  if (backend_under_test() == Backend::Kind::kCuda) {
    try {
      require_cuda_kernels();
    } catch (const Error& error) {
      g_print("skipped: %s\n", error.what());
      return kSkipped;
    }
  }
  Suite* suite = suite_create(name);
  TCase* cases = tcase_create(chosen_backend);
  suite_add_tcase(suite, cases);
  const auto run = [](int index) {
    const Test& test = tests()[index];
    tcase_fn_start(test.name, __FILE__, __LINE__);
    test.body();
    gst_task_cleanup_all();
  };
  for (int i = 0; i < static_cast<int>(tests().size()); i++) {
    _tcase_add_test(cases, run, tests()[i].name, 0, 0, i, i + 1);
  }
  return gst_check_run_suite(suite, name, name);
}

}  // namespace cudafilters::test
