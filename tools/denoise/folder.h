// Which files of a folder are denoised, and where each goes.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace cudafilters::denoise {

struct Job {
  std::filesystem::path input, output;
  bool is_photograph = false;
};

struct Listing {
  struct Omission {
    std::filesystem::path input;
    std::string cause;
    bool is_failure = false;
  };

  std::vector<Job> jobs;  // in the order of their names
  std::vector<Omission> omissions;
  int already_done = 0;
};

// Goes through the subfolders too, and mirrors them. It writes nothing. Throws Failure.
Listing list_folder(const std::filesystem::path& input, const std::filesystem::path& output,
                    bool overwrite);

}  // namespace cudafilters::denoise
