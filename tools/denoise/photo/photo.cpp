#include "tools/denoise/photo/photo.h"

#include "tools/common/failure.h"

namespace cudafilters::denoise::photo {

bool is_photograph(const std::filesystem::path& /*file*/) { return false; }

void Denoiser::denoise(const Task& /*task*/) {
  throw common::Failure("photographs are not supported yet");
}

}  // namespace cudafilters::denoise::photo
