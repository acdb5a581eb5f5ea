#include "tools/denoise/folder.h"

#include <algorithm>
#include <queue>
#include <set>

#include "tools/common/failure.h"
#include "tools/common/setting.h"
#include "tools/denoise/photo/photo.h"

namespace cudafilters::denoise {
namespace {

namespace fs = std::filesystem;

// A file with one of these endings is tried, so a damaged one, or one in a format that is not
// supported, counts as a failure. Others, such as notes and sidecar files, are only mentioned.
const std::set<std::string> kMediaExtensions{
    ".3g2", ".3gp",  ".arw",  ".asf",  ".avi",  ".avif", ".bmp",  ".cr2",  ".cr3", ".dng", ".dv",
    ".flv", ".gif",  ".heic", ".heif", ".jpeg", ".jpg",  ".jxl",  ".m2ts", ".m4v", ".mkv", ".mov",
    ".mp4", ".mpeg", ".mpg",  ".mts",  ".mxf",  ".nef",  ".nut",  ".ogv",  ".orf", ".png", ".raf",
    ".rw2", ".tif",  ".tiff", ".ts",   ".vob",  ".webm", ".webp", ".wmv",  ".y4m"};

bool is_media(const fs::path& file) {
  // macOS keeps a file's attributes under such a name.
  return !file.filename().native().starts_with("._") &&
         kMediaExtensions.contains(common::lower_case(file.extension()));
}

bool is_within(const fs::path& path, const fs::path& folder) {
  const fs::path way = fs::weakly_canonical(path).lexically_relative(fs::canonical(folder));
  return !way.empty() && *way.begin() != "..";
}

struct Lister {
  const fs::path &input_root, &output_root;
  bool overwrite;
  Listing listing;
  std::queue<fs::path> unread_folders;

  // Both take a path within the roots.
  void add_folder(const fs::path& folder) try {
    for (const fs::directory_entry& entry : fs::directory_iterator(input_root / folder))
      add(folder / entry.path().filename());
  } catch (const fs::filesystem_error& error) {
    listing.omissions.push_back({input_root / folder, error.code().message(), true});
  }

  void add(const fs::path& name) try {
    const fs::path input = input_root / name;
    if (!fs::is_directory(input)) return add_file(input, output_root / name);
    if (fs::is_symlink(input)) {
      listing.omissions.push_back({input, "left out, since it is a link to a folder"});
    } else if (!fs::exists(output_root) || !fs::equivalent(input, output_root)) {
      unread_folders.push(name);
    }
  } catch (const fs::filesystem_error& error) {
    listing.omissions.push_back({input_root / name, error.code().message(), true});
  }

  void add_file(const fs::path& input, const fs::path& output) {
    // Opening a pipe or a device could block.
    const bool is_photograph = fs::is_regular_file(input) && photo::is_photograph(input);
    if (fs::is_other(input) || (!is_photograph && !is_media(input))) {
      listing.omissions.push_back({input, "left out, since it is no photograph or video"});
    } else if (is_within(output, input_root) && !is_within(output_root, input_root)) {
      listing.omissions.push_back(
          {input, "its result would lie among the inputs. Choose another output folder.", true});
    } else if (!overwrite && fs::is_regular_file(output)) {
      listing.already_done++;
    } else {
      listing.jobs.push_back({input, output, is_photograph});
    }
  }
};

}  // namespace

Listing list_folder(const fs::path& input, const fs::path& output, bool overwrite) try {
  if (fs::exists(output) && !fs::is_directory(output))
    throw common::Failure("it is a folder, so the output must be one too");
  if (fs::exists(output) && fs::equivalent(input, output))
    throw common::Failure("the results would overwrite it. Choose another output folder.");
  Lister lister{input, output, overwrite, {}, {}};
  for (lister.unread_folders.emplace(); !lister.unread_folders.empty(); lister.unread_folders.pop())
    lister.add_folder(lister.unread_folders.front());
  std::ranges::sort(lister.listing.jobs, {}, &Job::input);
  std::ranges::sort(lister.listing.omissions, {}, &Listing::Omission::input);
  return std::move(lister.listing);
} catch (const fs::filesystem_error& error) {
  throw common::Failure("the folder cannot be read: " + error.code().message());
}

}  // namespace cudafilters::denoise
