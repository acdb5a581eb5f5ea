#include "tools/common/log.h"

#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <thread>
#include <utility>

namespace cudafilters::common {
namespace {

constexpr size_t kMaxPendingBytes = 1 << 20;

class Log {
 public:
  // It is never destroyed, because its thread may be stuck in a write when the program ends.
  static Log& instance() {
    static Log* const log = new Log;
    return *log;
  }

  void add(const std::string& line) {
    const std::lock_guard lock(lock_);
    if (pending_.size() > kMaxPendingBytes) {
      dropped_lines_++;
    } else {
      pending_ += line;
    }
    changed_.notify_all();
  }

  void flush() {
    std::unique_lock lock(lock_);
    changed_.wait_for(lock, std::chrono::seconds(1),
                      [&] { return pending_.empty() && !is_writing_; });
  }

 private:
  Log() { std::thread(&Log::write_for_ever, this).detach(); }

  [[noreturn]] void write_for_ever() {
    std::unique_lock lock(lock_);
    for (;;) {
      changed_.wait(lock, [&] { return !pending_.empty(); });
      std::string text = std::exchange(pending_, {});
      if (const size_t count = std::exchange(dropped_lines_, 0); count > 0)
        text +=
            "log: " + std::to_string(count) + " lines were dropped, because nothing read them\n";
      is_writing_ = true;
      lock.unlock();
      std::fputs(text.c_str(), stdout);
      std::fflush(stdout);
      lock.lock();
      is_writing_ = false;
      changed_.notify_all();
    }
  }

  std::mutex lock_;
  std::condition_variable changed_;
  std::string pending_;
  size_t dropped_lines_ = 0;
  bool is_writing_ = false;
};

}  // namespace

void log(const std::string& subject, const std::string& text) {
  Log::instance().add(subject + ": " + text + "\n");
}

void flush_log() { Log::instance().flush(); }

}  // namespace cudafilters::common
