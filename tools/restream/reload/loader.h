#pragma once

#include "tools/restream/config/command_line.h"
#include "tools/restream/plan.h"
#include "tools/restream/reload/files.h"

namespace cudafilters::restream::reload {

// Turns the flags and the files into a plan, at the start and at each reload. This can take
// seconds.
class Loader {
 public:
  struct Draft {
    config::Config config;
    std::string text;  // of the key file
  };

  Loader(config::CommandLine flags, common::GpuPool& gpus)
      : flags_(std::move(flags)), gpus_(gpus) {}

  // These two throw ConfigError. The first is quick, and has no effect. The second checks the draft
  // and makes it the running settings, so the caller must apply its plan.
  Draft read();
  Plan accept(Draft draft);

  // Whether harm would come of it if the file were only the first part of a longer one: it removes
  // a camera, a mask or the login, or adds a camera that has no mask.
  [[nodiscard]] bool is_harmful_if_partial(const Draft& draft) const;
  [[nodiscard]] const std::optional<std::string>& key_file() const { return flags_.key_file; }
  [[nodiscard]] const Files& files() const { return files_; }

 private:
  [[nodiscard]] const config::CameraSettings* running_camera(const std::string& name) const;
  void check(const config::Config& config) const;
  void log_notices(const config::Config& config) const;

  const config::CommandLine flags_;
  common::GpuPool& gpus_;
  Files files_;
  Draft running_;  // it has no camera before the first plan
};

}  // namespace cudafilters::restream::reload
