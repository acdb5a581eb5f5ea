#include "tools/restream/http/snapshots.h"

#include "tools/common/pipeline.h"
#include "tools/restream/http/jpeg.h"

namespace cudafilters::restream::http {
namespace {

constexpr int kWorkers = 4;
// A picture from before the denoiser needs a new frame, and a camera may send only one a second.
constexpr GstClockTime kTimeForFrame = 3 * GST_SECOND;
// A job that has waited this long for its frame goes to the back of the queue, so that a slow
// camera does not hold up the others.
constexpr std::chrono::milliseconds kTurn(10);

// Gives nothing if the frame may still come.
std::optional<Reply> try_snapshot(const Snapshots::Request& request, GstClockTime deadline) try {
  using View = Snapshots::View;
  const auto [after, before] = request.preview->latest(request.view != View::kAfter, kTurn);
  if (!after) {
    if (common::now() < deadline) return std::nullopt;
    return Reply{SOUP_STATUS_SERVICE_UNAVAILABLE, "The camera has sent no frame in time.\n"};
  }
  std::vector<GstSample*> frames;
  if (request.view != View::kAfter) frames.push_back(before.get());
  if (request.view != View::kBefore) frames.push_back(after.get());
  return Reply{SOUP_STATUS_OK, encode_jpeg(frames, request.max_width), "image/jpeg"};
} catch (const std::exception& error) {
  return Reply{SOUP_STATUS_INTERNAL_SERVER_ERROR,
               std::string("There is no picture: ") + error.what() + "\n"};
}

}  // namespace

Snapshots::Snapshots() {
  for (int i = 0; i < kWorkers; i++)
    workers_.emplace_back(std::bind_front(&Snapshots::work_until, this));
}

Snapshots::~Snapshots() {
  for (std::jthread& worker : workers_) worker.request_stop();
  workers_.clear();
  if (answering_source_ != 0) g_source_remove(answering_source_);
}

void Snapshots::take(Request request, std::function<void(const Reply&)> answer) {
  pending_++;
  const std::lock_guard lock(lock_);
  waiting_.push_back(
      {std::move(request), common::now() + kTimeForFrame, std::move(answer), std::nullopt});
  has_job_.notify_one();
}

void Snapshots::work_until(const std::stop_token& stop) {
  std::unique_lock lock(lock_);
  while (has_job_.wait(lock, stop, [&] { return !waiting_.empty(); }) && !stop.stop_requested()) {
    // A job is only ever spliced, so what its answer holds is released on the main thread.
    std::list<Job> taken;
    taken.splice(taken.end(), waiting_, waiting_.begin());
    Job& job = taken.front();
    lock.unlock();
    job.reply = try_snapshot(job.request, job.deadline);
    lock.lock();
    std::list<Job>& next = job.reply ? finished_ : waiting_;
    next.splice(next.end(), taken);
    if (finished_.empty() || answering_source_ != 0) continue;
    answering_source_ = g_timeout_add(
        0,
        [](gpointer self) -> gboolean {
          static_cast<Snapshots*>(self)->answer_finished_jobs();
          return G_SOURCE_REMOVE;
        },
        this);
  }
}

void Snapshots::answer_finished_jobs() {
  std::list<Job> jobs;
  {
    const std::lock_guard lock(lock_);
    jobs.swap(finished_);
    answering_source_ = 0;
  }
  pending_ -= jobs.size();
  for (const Job& job : jobs) job.answer(*job.reply);
}

}  // namespace cudafilters::restream::http
