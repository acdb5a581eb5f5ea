#include "tools/denoise/run.h"

#include <atomic>
#include <thread>

#include "tools/common/failure.h"
#include "tools/denoise/comparison.h"
#include "tools/denoise/console.h"
#include "tools/denoise/folder.h"
#include "tools/denoise/output_file.h"
#include "tools/denoise/photo/photo.h"
#include "tools/denoise/tally.h"
#include "tools/denoise/video/video.h"

namespace cudafilters::denoise {
namespace {

namespace fs = std::filesystem;
using common::Failure;

// A URL may hold a password.
std::string name_of(const fs::path& input) {
  if (is_url(input)) return std::string("the ") + g_uri_peek_scheme(input.c_str()) + " URL";
  return input == kPipe ? "the standard input" : printable(input);
}

Job single_job(const Options& options) {
  const fs::path& input = options.input;
  std::error_code error;
  if (input == kPipe || is_url(input)) return {input, options.output};
  if (!fs::exists(input, error)) throw Failure(error ? error.message() : "there is no such file");
  const bool is_into_folder = options.output != kPipe && fs::is_directory(options.output, error);
  return {input, is_into_folder ? options.output / input.filename() : options.output,
          fs::is_regular_file(input, error) && photo::is_photograph(input)};
}

class Run {
 public:
  Run(const Options& options, const common::Gpu* gpu, std::stop_token stop)
      : options_(options),
        gpu_(gpu),
        stop_(std::move(stop)),
        is_folder_(is_folder(options.input)) {}

  bool denoise_all() {
    guarded(options_.input, [&] {
      const std::vector<Job> jobs = is_folder_ ? list_jobs() : std::vector{single_job(options_)};
      if (options_.comparison) open_comparison(*options_.comparison, jobs);
      tally_.expect_files(jobs.size());
      denoise_photographs(jobs);
      for (const Job& job : jobs) {
        if (!job.is_photograph) denoise(job);
      }
    });
    console_.finish(tally_.is_complete() && tally_.files_written() > 0);
    for (const std::string& line : tally_.summary(console_.seconds())) console_.print(line);
    return tally_.is_complete();
  }

 private:
  static bool is_folder(const fs::path& input) {
    std::error_code ignored;
    return input != kPipe && fs::is_directory(input, ignored);
  }

  void guarded(const fs::path& input, const std::function<void()>& work) try {
    work();
  } catch (const Interrupted&) {
    console_.print(name_of(input) + ": interrupted, so its output was not finished");
  } catch (const std::exception& error) {
    tally_.count_failure();
    console_.print(name_of(input) + ": " + printable(error.what()));
  }

  std::vector<Job> list_jobs() {
    if (options_.output == kPipe) throw Failure("it is a folder, so the output must be one too");
    Listing listing = list_folder(options_.input, options_.output, options_.overwrite);
    for (const auto& [input, cause, is_failure] : listing.omissions) {
      console_.print(printable(input) + ": " + cause);
      if (is_failure) tally_.count_failure();
    }
    if (listing.jobs.empty() && listing.already_done == 0)
      throw Failure("it holds no photograph or video");
    if (listing.already_done > 0) {
      console_.print("Results that exist were left as they are: " +
                     std::to_string(listing.already_done) + ". --overwrite makes them again.");
    }
    return std::move(listing.jobs);
  }

  // It is opened first, so that a mistake in its name costs no work.
  void open_comparison(const fs::path& path, const std::vector<Job>& jobs) try {
    if (common::lower_case(path.extension()) != ".png") throw Failure("its name must end in .png");
    for (const Job& job : jobs) {
      std::error_code ignored;
      if (fs::equivalent(job.input, path, ignored) ||
          fs::weakly_canonical(fs::absolute(job.output), ignored) ==
              fs::weakly_canonical(fs::absolute(path), ignored))
        throw Failure("it names an input or an output. Choose another name.");
    }
    if (jobs.empty()) return;
    compared_ = &jobs.front();
    if (is_folder_) fs::create_directories(options_.output);
    comparison_.emplace(path, compared_->input, options_.overwrite);
  } catch (const Failure& failure) {
    throw Failure(std::string("--compare: ") + failure.what());
  }

  // Their decoding and encoding take longer than the GPU's work, so each core takes one.
  void denoise_photographs(const std::vector<Job>& jobs) {
    std::atomic<size_t> next = 0;
    std::vector<std::jthread> workers(std::min<size_t>(g_get_num_processors(), jobs.size()));
    for (std::jthread& worker : workers) {
      worker = std::jthread([&] {
        for (size_t i = next++; i < jobs.size(); i = next++) {
          if (jobs[i].is_photograph) denoise(jobs[i]);
        }
      });
    }
  }

  void denoise(const Job& job) {
    if (stop_.stop_requested()) return;
    Report report([&](const std::string& text) { notice(job, text); }, &job == compared_);
    tally_.begin_file(report);
    bool is_written = false;
    guarded(job.input, [&] {
      write(job, report);
      is_written = true;
      if (&job != compared_ || !comparison_) return;
      write_comparison(report.take_comparison(), comparison_->partial_path());
      comparison_->finish();
    });
    tally_.end_file(report, is_written);
  }

  void write(const Job& job, Report& report) {
    std::optional<OutputFile> file;
    if (is_folder_) fs::create_directories(job.output.parent_path());
    if (job.output != kPipe)
      file.emplace(job.output, job.input == kPipe ? "/dev/stdin" : job.input, options_.overwrite);
    const Task task{job.input, job.output, file ? file->partial_path() : fs::path(), options_, gpu_,
                    stop_,     report};
    if (job.is_photograph) {
      photographs_.denoise(task);
    } else {
      video::denoise(task);
    }
    if (file) file->finish();
  }

  void notice(const Job& job, const std::string& text) {
    // This one is about the machine, and would be repeated for every file.
    if (!text.starts_with("Running on the CPU")) {
      console_.print(name_of(job.input) + ": " + printable(text));
    } else if (!has_mentioned_cpu_.exchange(true)) {
      console_.print(text);
    }
  }

  const Options& options_;
  const common::Gpu* gpu_;
  const std::stop_token stop_;
  const bool is_folder_;
  photo::Denoiser photographs_;
  const Job* compared_ = nullptr;
  std::optional<OutputFile> comparison_;
  std::atomic<bool> has_mentioned_cpu_ = false;
  Tally tally_{is_folder_};
  Console console_{std::bind_front(&Tally::progress, &tally_)};
};

}  // namespace

bool run(const Options& options, const common::Gpu* gpu, const std::stop_token& stop) {
  return Run(options, gpu, stop).denoise_all();
}

}  // namespace cudafilters::denoise
