#include "gst/hog/model_file.h"

#include <glib.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <filesystem>
#include <optional>

#include "gst/hog/model_syntax.h"

namespace cudafilters::hog {
namespace {

using std::to_string;

constexpr int kMaxPyramidLevels = 1024;
// A descriptor's values are at most 1, and a file has fewer weights than bytes, so with this bound
// a score cannot overflow a float.
constexpr float kMaxWeight = 1e30F;
static_assert(kMaxWeight < FLT_MAX / kMaxModelBytes);

std::string read_file(const std::string& path) {
  std::error_code failure;
  // This also fails for a folder, and for a pipe or device, which might never end.
  const uintmax_t size = std::filesystem::file_size(path, failure);
  if (failure == std::errc::not_supported) throw Error("it is not a regular file");
  if (failure) throw Error(g_strerror(failure.value()));
  if (size > kMaxModelBytes)
    throw Error("it is larger than the limit of " + to_string(kMaxModelBytes >> 20) + " MiB");
  g_autofree gchar* bytes = nullptr;
  gsize length = 0;
  g_autoptr(GError) error = nullptr;
  if (g_file_get_contents(path.c_str(), &bytes, &length, &error) == FALSE)
    throw Error(error->message);
  return {bytes, length};
}

class Fields {
 public:
  explicit Fields(ModelFields fields) : fields_(std::move(fields)) {}

  [[nodiscard]] std::vector<float> numbers(const std::string& name) const {
    const auto found = fields_.find(name);
    if (found == fields_.end()) throw Error("it has no " + name);
    std::vector<float> values;
    for (const std::string& word : found->second) {
      values.push_back(number_in(word));
      if (!std::isfinite(values.back()))
        throw Error("value " + to_string(values.size()) + " of " + name +
                    " is not a finite number");
    }
    return values;
  }

  [[nodiscard]] float number(const std::string& name, std::optional<float> if_absent = {}) const {
    if (if_absent && !fields_.contains(name)) return *if_absent;
    const std::vector<float> values = numbers(name);
    if (values.size() != 1) throw Error(name + " is not one number");
    return values[0];
  }

  [[nodiscard]] int count(const std::string& name, int max,
                          std::optional<float> if_absent = {}) const {
    return as_count(number(name, if_absent), name, max);
  }

  [[nodiscard]] Size size(const std::string& name, int max) const {
    const std::vector<float> values = numbers(name);
    if (values.size() != 2) throw Error(name + " is not a width and a height");
    return {as_count(values[0], name, max), as_count(values[1], name, max)};
  }

 private:
  static float number_in(const std::string& word) {
    if (g_ascii_strcasecmp(word.c_str(), "true") == 0) return 1;
    if (g_ascii_strcasecmp(word.c_str(), "false") == 0) return 0;
    gchar* end = nullptr;
    const double value = g_ascii_strtod(word.c_str(), &end);
    return !word.empty() && *end == '\0' ? static_cast<float>(value) : NAN;
  }

  static int as_count(float value, const std::string& name, int max) {
    if (value < 1 || value > static_cast<float>(max) || value != std::floor(value))
      throw Error(name + " must be whole, from 1 to " + to_string(max));
    return static_cast<int>(value);
  }

  ModelFields fields_;
};

void set_weights(Model& model, std::span<const float> weights) {
  const Size blocks = model.params.blocks(model.window);
  const size_t needed =
      static_cast<size_t>(blocks.width) * blocks.height * model.params.block_floats();
  if (weights.size() != needed && weights.size() != needed + 1) {
    throw Error("SVMDetector has " + to_string(weights.size()) + " values, and its window needs " +
                to_string(needed) + " and a bias");
  }
  if (std::ranges::any_of(weights, [](float weight) { return std::abs(weight) > kMaxWeight; }))
    throw Error("SVMDetector has a value past 1e30, with which scores would overflow");
  model.weights.assign(weights.data(), weights.data() + needed);
  model.bias = weights.size() > needed ? weights.back() : 0;
}

Model model_of(const Fields& fields) {
  Model model;
  Params& params = model.params;
  params.variant = Variant::kOpenCv;
  model.window = fields.size("winSize", kMaxImageSide);
  constexpr int kMaxBlockSide = kMaxCellSide * kMaxBlockCells;
  const Size block = fields.size("blockSize", kMaxBlockSide);
  params.stride = fields.size("blockStride", kMaxCellSide);
  params.cell = fields.size("cellSize", kMaxCellSide);
  for (int Size::*side : {&Size::width, &Size::height}) {
    params.block.*side = block.*side / params.cell.*side;
    if (block.*side % params.cell.*side != 0 || params.block.*side > kMaxBlockCells)
      throw Error("blockSize must be 1 to " + to_string(kMaxBlockCells) + " times cellSize");
    const int spare = model.window.*side - block.*side;
    if (spare < 0 || spare % params.stride.*side != 0)
      throw Error("winSize must be blockSize plus a multiple of blockStride");
  }
  params.bins = fields.count("nbins", kMaxBins);
  params.window_sigma = fields.number("winSigma");
  params.clip = fields.number("L2HysThreshold");
  if (params.clip <= 0) throw Error("L2HysThreshold must be above 0");
  params.gamma = fields.number("gammaCorrection") != 0;
  // Older releases of OpenCV did not write these two.
  params.is_signed = fields.number("signedGradient", 0) != 0;
  model.max_levels = fields.count("nlevels", kMaxPyramidLevels, model.max_levels);
  set_weights(model, fields.numbers("SVMDetector"));
  return model;
}

}  // namespace

Model load_model(const std::string& name) {
  if (name == kPeopleModel) {
    Model model;
    model.params = {.variant = Variant::kOpenCv, .gamma = true};
    model.window = {64, 128};
    set_weights(model, people_weights());
    return model;
  }
  try {
    return model_of(Fields(parse_model_fields(read_file(name))));
  } catch (const Error& error) {
    g_autofree gchar* message = g_utf8_make_valid(
        ("Could not use the model \"" + name + "\": " + error.what() +
         ". Set model=people, or name an XML or YAML file that OpenCV's HOGDescriptor.save wrote "
         "after setSVMDetector.")
            .c_str(),
        -1);
    throw Error(message);
  }
}

}  // namespace cudafilters::hog
