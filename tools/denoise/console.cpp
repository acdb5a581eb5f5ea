#include "tools/denoise/console.h"

#include <glib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>

#include "tools/common/sleep.h"

namespace cudafilters::denoise {
namespace {

using namespace std::chrono_literals;

constexpr int kBarWidth = 20;
constexpr const char* kEraseLine = "\r\033[K";

std::string clock_time(double seconds) {
  const auto whole = static_cast<int>(std::min(seconds + 0.5, 1e8));
  g_autofree char* text =
      whole < 3600 ? g_strdup_printf("%d:%02d", whole / 60, whole % 60)
                   : g_strdup_printf("%d:%02d:%02d", whole / 3600, whole / 60 % 60, whole % 60);
  return text;
}

// A line that wraps cannot be redrawn.
size_t usable_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col - 1 : 79;
}

}  // namespace

std::string progress_line(const Progress& progress, double seconds_so_far) {
  std::string line = progress.count + ", " + progress.speed;
  if (!progress.fraction_done) return line;
  const double done = *progress.fraction_done;
  const auto filled = static_cast<size_t>(done * kBarWidth);
  line = "[" + std::string(filled, '#') + std::string(kBarWidth - filled, ' ') + "] " +
         std::to_string(static_cast<int>(100 * done)) + "%  " + line;
  if (done > 0 && done < 1) line += ", " + clock_time(seconds_so_far * (1 - done) / done) + " left";
  return line;
}

std::string printable(const std::filesystem::path& name) {
  g_autofree char* valid = g_utf8_make_valid(name.c_str(), -1);
  std::string text;
  for (const char* at = valid; *at != '\0'; at = g_utf8_next_char(at)) {
    const bool is_control = g_unichar_iscntrl(g_utf8_get_char(at)) != FALSE;
    text += is_control ? "?" : std::string(at, static_cast<const char*>(g_utf8_next_char(at)));
  }
  return text;
}

Console::Console(std::function<Progress(double)> progress)
    : progress_(std::move(progress)),
      is_terminal_(isatty(STDERR_FILENO) != 0),
      thread_([this](const std::stop_token& stop) {
        for (;;) {
          common::sleep_for(is_terminal_ ? 200ms : 10s, stop);
          if (stop.stop_requested()) return;
          draw();
        }
      }) {}

double Console::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void Console::print(const std::string& line) {
  const std::lock_guard lock(lock_);
  std::fputs(((is_terminal_ ? kEraseLine : "") + line + "\n").c_str(), stderr);
}

void Console::draw() {
  const std::string line = progress_line(progress_(seconds()), seconds());
  if (!is_terminal_) return print(line);
  const std::lock_guard lock(lock_);
  std::fputs((kEraseLine + line.substr(0, usable_columns())).c_str(), stderr);
}

void Console::finish(bool is_complete) {
  thread_ = {};
  if (is_terminal_) std::fputs(kEraseLine, stderr);
  if (!is_complete) return;
  Progress last = progress_(seconds());
  last.fraction_done = 1;
  print(progress_line(last, seconds()));
}

}  // namespace cudafilters::denoise
