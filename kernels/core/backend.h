// Where an algorithm runs, and how it fails.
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
  int threads = 0;  // for kCpu; 0 is every core
  // For kCuda, the stream on which to set up. The caller keeps its context current.
  Stream stream = nullptr;
  // Any thread may set this flag to make a slow call throw Stopped. It may be null.
  const std::atomic<bool>* stop = nullptr;
  // Stands for the CUDA context. Algorithms that name the same one may share scratch memory, and
  // null keeps it private.
  const void* context = nullptr;
};

// The frame is unfinished, and the object that threw this can only be destroyed.
class Stopped : public std::exception {};

// The message is for the user: it names the cause and the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Throws unless this build's kernels can run in the current CUDA context.
void require_cuda_kernels();

}  // namespace cudafilters
