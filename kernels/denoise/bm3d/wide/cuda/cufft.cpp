#include "kernels/denoise/bm3d/wide/cuda/cufft.h"

#include <dlfcn.h>

#include <string>

#include "kernels/core/cuda/runtime.h"

namespace cudafilters::denoise::bm3d::wide::cuda {
namespace {

// cuFFT's interface is declared here, so that the build needs no more of the toolkit than nvcc.
constexpr int kComplexToComplex = 0x29;
constexpr int kAllocationFailed = 2;

}  // namespace

class CufftLibrary {
 public:
  // Its major version trails the toolkit's by one.
  CufftLibrary() : name_("libcufft.so." + std::to_string(CUDART_VERSION / 1000 - 1)) {
    handle_ = dlopen(name_.c_str(), RTLD_NOW | RTLD_NODELETE);
    if (handle_ == nullptr) fail();
    look_up(plan_many, "cufftPlanMany");
    look_up(set_stream, "cufftSetStream");
    look_up(execute, "cufftExecC2C");
    look_up(destroy, "cufftDestroy");
  }

  int (*plan_many)(int* plan, int rank, int* shape, int* in_shape, int in_stride, int in_distance,
                   int* out_shape, int out_stride, int out_distance, int type, int batch) = nullptr;
  int (*set_stream)(int plan, Stream stream) = nullptr;
  int (*execute)(int plan, void* in, void* out, int direction) = nullptr;
  int (*destroy)(int plan) = nullptr;

 private:
  template <typename Function>
  void look_up(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(handle_, name));
    if (function == nullptr) fail();
  }

  [[noreturn]] void fail() const {
    throw Error("transform=fft needs cuFFT, which could not be opened: " + std::string(dlerror()) +
                ". Install " + name_ + " from the CUDA toolkit, or choose another transform.");
  }

  std::string name_;
  void* handle_;
};

namespace {

// A failure is not remembered, so cuFFT can be installed while the program runs.
const CufftLibrary& library() {
  static const CufftLibrary opened;
  return opened;
}

void check_fft(int result, const char* action) {
  if (result == 0) return;
  if (result == kAllocationFailed) cudafilters::cuda::check(cudaErrorMemoryAllocation, action);
  throw Error(std::string("cuFFT could not ") + action + ": error " + std::to_string(result) +
              ". Check that it suits the driver, or choose another transform.");
}

}  // namespace

Fft::Fft(std::array<int, 3> shape, int batch) : library_(library()) {
  check_fft(library_.plan_many(&plan_, shape.size(), shape.data(), nullptr, 1, 0, nullptr, 1, 0,
                               kComplexToComplex, batch),
            "plan the Fourier transform");
}

Fft::~Fft() { library_.destroy(plan_); }

void Fft::run(void* values, Direction direction, Stream stream) const {
  check_fft(library_.set_stream(plan_, stream), "take the stream");
  check_fft(library_.execute(plan_, values, values, static_cast<int>(direction)),
            "start the Fourier transform");
}

}  // namespace cudafilters::denoise::bm3d::wide::cuda
