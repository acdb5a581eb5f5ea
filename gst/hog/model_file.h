// Detectors, as OpenCV's HOGDescriptor.save writes them.
#pragma once

#include <string>

#include "kernels/hog/hog.h"

namespace cudafilters::hog {

constexpr const char* kPeopleModel = "people";
constexpr size_t kMaxModelBytes = size_t{16} << 20;

// `name` is kPeopleModel or a path. Throws an Error that names the file and the cause.
Model load_model(const std::string& name);

// OpenCV's default people detector, with its bias last.
std::span<const float> people_weights();

}  // namespace cudafilters::hog
