// Detectors, as OpenCV's HOGDescriptor.save writes them.
#pragma once

#include <string>

#include "kernels/hog/hog.h"

namespace cudafilters {

constexpr const char* kPeopleModel = "people";
constexpr size_t kMaxModelBytes = size_t{16} << 20;

// kPeopleModel, or a path. An Error names the file and the cause.
hog::Model load_model(const std::string& name);

// OpenCV's default people detector, with its bias last.
std::span<const float> people_weights();

}  // namespace cudafilters
