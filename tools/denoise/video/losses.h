#pragma once

#include <string>
#include <vector>

#include "tools/denoise/task.h"

namespace cudafilters::denoise::video {

// Something of the input that the output would lack.
struct Loss {
  Part part;
  std::string what;    // such as "the chapters"
  std::string remedy;  // such as "use --codec ffv1"; empty if there is none but --drop
};
using Losses = std::vector<Loss>;

inline bool drops(const Task& task, Part part) { return task.options.dropped.contains(part); }

// The notice of something that the input has and --drop leaves out.
void tell_of_drop(const Task& task, Part part, const std::string& what);

// Throws one Failure that names all the losses that --drop does not allow. A pipe holds only
// pictures by its nature, so there they are a notice.
void accept(const Task& task, Losses losses);

// Throws Failure, unless --drop allows damage or the input is live.
void accept_damage(const Task& task, bool is_live, const std::string& sign);

}  // namespace cudafilters::denoise::video
