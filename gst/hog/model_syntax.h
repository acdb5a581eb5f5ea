// Reads the XML or YAML of a model file into named fields.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace cudafilters::hog {

// Each field of the file's first object, as a list of scalars that are still text.
using ModelFields = std::map<std::string, std::vector<std::string>>;

// Throws an Error that gives only the cause, to which the caller adds the file's name and a remedy.
ModelFields parse_model_fields(std::string text);

}  // namespace cudafilters::hog
