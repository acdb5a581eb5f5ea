#include "tools/restream/reload/write_watch.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <utility>

namespace cudafilters::restream::reload {

// GFileMonitor will not do, because it reports the end of a write after any pause of two seconds.
WriteWatch::WriteWatch(std::filesystem::path path)
    : path_(std::move(path)), inotify_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  is_being_written();
}

WriteWatch::~WriteWatch() {
  if (inotify_ >= 0) close(inotify_);
}

// Returns whether the path has come to name something else.
bool WriteWatch::watch(int& descriptor, const std::filesystem::path& path) const {
  constexpr uint32_t kEvents = IN_MODIFY | IN_CLOSE_WRITE | IN_MOVED_TO | IN_DELETE;
  const int earlier = std::exchange(descriptor, inotify_add_watch(inotify_, path.c_str(), kEvents));
  if (earlier != descriptor) inotify_rm_watch(inotify_, earlier);
  return earlier != descriptor;
}

bool WriteWatch::is_being_written() {
  std::error_code ignored;
  const std::filesystem::path target =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path_, ignored), ignored);
  // The folder tells of a new file from its first byte. The file tells of writes from outside a
  // container that has only the file mounted.
  if (watch(folder_, target.parent_path())) is_being_written_ = false;
  watch(file_, target);

  alignas(inotify_event) std::array<char, 4096> events{};
  for (ssize_t size = 0; (size = read(inotify_, events.data(), events.size())) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto& event = *reinterpret_cast<const inotify_event*>(&events[at]);
      const bool is_ours = event.len > 0 ? event.wd == folder_ && target.filename() == event.name
                                         : event.wd == file_;
      // After an overflow, the closing of the file may be among the events that were lost.
      if (is_ours || event.mask == IN_Q_OVERFLOW) is_being_written_ = (event.mask & IN_MODIFY) != 0;
      at += static_cast<ssize_t>(sizeof event + event.len);
    }
  }
  return is_being_written_;
}

}  // namespace cudafilters::restream::reload
