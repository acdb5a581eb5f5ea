// Where a kernel runs, and how it fails.
#pragma once

#include <atomic>
#include <stdexcept>

struct CUstream_st;

namespace cudafilters {

// A cudaStream_t or CUstream, without their headers. The CPU back end ignores it.
using Stream = CUstream_st*;

struct Backend {
  enum class Kind { kCpu, kCuda };

  Kind kind = Kind::kCpu;
  int threads = 0;          // kCpu: 0 is every core
  Stream stream = nullptr;  // kCuda: for setting up. The caller keeps the context current.
  // Set from any thread, it makes a kernel that would take long throw Stopped. May be null.
  const std::atomic<bool>* stop = nullptr;
};

// The frame is unfinished, and the kernel that threw this is good for no other.
class Stopped : public std::exception {};

// The message is for the user: it names the cause and the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Throws unless this build's kernels can run in the current CUDA context.
void require_cuda_kernels();

}  // namespace cudafilters
