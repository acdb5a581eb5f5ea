#include "tools/restream/gpu_watch.h"

#include <cstdlib>
#include <thread>

#include "tools/common/gpus.h"
#include "tools/common/log.h"

namespace cudafilters::restream {
namespace {

// It makes no orderly stop, since that can hang in the driver.
[[noreturn]] void exit_when_dead(int id, const Owned<GstContext>& context) {
  std::optional<int> error;
  while (!error) {
    std::this_thread::sleep_for(std::chrono::seconds(1));
    error = common::fatal_cuda_error(context.get());
  }
  common::log("GPU " + std::to_string(id),
              "its context has died, with CUDA error " + std::to_string(*error) +
                  ". Ending, because only a restart can use the GPU again.");
  common::flush_log();
  std::_Exit(1);
}

}  // namespace

Owned<GstContext> open_watched_gpu(int id) {
  Owned<GstContext> context = common::open_cuda_context(id);
  std::thread(exit_when_dead, id, Owned<GstContext>(gst_context_ref(context.get()))).detach();
  return context;
}

}  // namespace cudafilters::restream
