#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "tools/restream/http/reply.h"
#include "tools/restream/stream/preview.h"

namespace cudafilters::restream::http {

// Waits for frames and encodes them on threads of its own. Call it from the main context's thread,
// where it also answers.
class Snapshots {
 public:
  static constexpr size_t kMaxPending = 40;

  // kCompare is the picture before the denoiser, above the same frame after it.
  enum class View { kAfter, kBefore, kCompare };

  struct Request {
    std::shared_ptr<stream::Preview> preview;
    View view = View::kAfter;
    int max_width = G_MAXINT;
  };

  Snapshots();
  // Requests that are pending get no answer.
  ~Snapshots();
  Snapshots(const Snapshots&) = delete;
  Snapshots& operator=(const Snapshots&) = delete;

  [[nodiscard]] bool has_room() const { return pending_ < kMaxPending; }
  void take(Request request, std::function<void(const Reply&)> answer);

 private:
  struct Job {
    Request request;
    GstClockTime deadline;
    std::function<void(const Reply&)> answer;
    std::optional<Reply> reply;
  };

  void work_until(const std::stop_token& stop);
  void answer_finished_jobs();

  size_t pending_ = 0;
  std::mutex lock_;
  std::condition_variable_any has_job_;
  std::list<Job> waiting_, finished_;
  guint answering_source_ = 0;  // while there are finished jobs
  std::vector<std::jthread> workers_;
};

}  // namespace cudafilters::restream::http
