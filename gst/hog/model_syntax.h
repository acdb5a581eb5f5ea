// The two syntaxes of a model file, read into one form.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace cudafilters {

// The words of each field of the file's first object.
using ModelFields = std::map<std::string, std::vector<std::string>>;

// XML or YAML. An Error gives only the cause.
ModelFields parse_model_fields(std::string text);

}  // namespace cudafilters
