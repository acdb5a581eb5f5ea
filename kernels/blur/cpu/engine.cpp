#include "kernels/blur/engine.h"

#include "kernels/blur/cpu/passes.h"

namespace cudafilters::blur {
namespace cpu {
namespace {

class CpuEngine final : public Engine {
 public:
  explicit CpuEngine(Threads& threads) : threads_(threads) {}

  void filter(const Job& job) override {
    if (job.filter.is_integer()) return integer_.run(job, threads_);
    real_.run(job, threads_);
  }

  [[nodiscard]] double cost_of_a_call() const override { return 2e3; }

 private:
  Threads& threads_;
  IntegerPass integer_;
  RealPass real_;
};

}  // namespace
}  // namespace cpu

std::unique_ptr<Engine> make_cpu_engine(Executor& executor) {
  return std::make_unique<cpu::CpuEngine>(executor.threads());
}

}  // namespace cudafilters::blur
