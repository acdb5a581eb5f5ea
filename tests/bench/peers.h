// Plain kernels and NPP's, to measure ours against. They take GRAY8 or RGBA with packed rows.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kernels/core/image.h"
#include "kernels/core/workspace.h"

namespace cudafilters::test::peers {

// Copies values to the GPU, behind a shared pointer that a Call can capture.
template <typename T>
std::shared_ptr<T> on_gpu(const std::vector<T>& values) {
  const auto workspace = std::make_shared<Workspace>(Backend::Kind::kCuda);
  T* data = nullptr;
  workspace->allocate(
      nullptr, [&](Workspace::Arenas& arenas) { data = arenas.scratch.array<T>(values.size()); });
  workspace->upload<T>(data, values, nullptr);
  return {workspace, data};
}

// Keeps the stream busy for some milliseconds.
void spin(Stream stream);

using Call = std::function<void(const Image& in, const Image& out, Stream stream)>;

struct Peer {
  std::string name;
  Call call;
};

Peer plain_copy();
// A separable blur with one thread for each sample, which reads straight from global memory.
Peer naive_blur(const Image& shape, const std::vector<float>& taps);
// Returns each of NPP's ways to do this blur, or none if the build did not find NPP.
std::vector<Peer> npp_blurs(const Image& shape, const std::vector<float>& taps);

// Computes the default descriptor of a grey frame in windows of 128x128, because NPP accepts no
// window that is much larger.
Call npp_hog(const Image& shape);

}  // namespace cudafilters::test::peers
