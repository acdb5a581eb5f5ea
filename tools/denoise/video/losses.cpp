#include "tools/denoise/video/losses.h"

#include <algorithm>

#include "tools/common/failure.h"

namespace cudafilters::denoise::video {
namespace {

// Joins the different texts that the losses give.
template <typename Text>
std::string listed(const Losses& losses, Text text_of, const char* separator) {
  std::vector<std::string> texts;
  std::string list;
  for (const Loss& loss : losses) {
    const std::string text = text_of(loss);
    if (text.empty() || std::ranges::count(texts, text) > 0) continue;
    list += (texts.empty() ? "" : separator) + text;
    texts.push_back(text);
  }
  return list;
}

}  // namespace

void tell_of_drop(const Task& task, Part part, const std::string& what) {
  task.report.notice("--drop " + std::string(name_of(part)) + " gives up " + what);
}

void accept(const Task& task, Losses losses) {
  for (const Loss& loss : losses) {
    if (drops(task, loss.part)) tell_of_drop(task, loss.part, loss.what);
  }
  std::erase_if(losses, [&](const Loss& loss) { return drops(task, loss.part); });
  if (losses.empty()) return;
  const std::string what = listed(
      losses, [](const Loss& loss) { return loss.what; }, ", ");
  if (task.output == kPipe) return task.report.notice("the pipe does not carry " + what);
  const std::string remedies = listed(
      losses, [](const Loss& loss) { return loss.remedy; }, " and ");
  const std::string parts = listed(
      losses, [](const Loss& loss) { return name_of(loss.part); }, ",");
  throw common::Failure("the output cannot hold " + what + ". " +
                        (remedies.empty() ? "" : "To keep more, " + remedies + ". ") +
                        "To go on without, add --drop " + parts + ".");
}

void accept_damage(const Task& task, bool is_live, const std::string& sign) {
  if (is_live || drops(task, Part::kDamage))
    return task.report.notice("it is cut off or damaged, and so is the result");
  throw common::Failure("it is cut off or damaged: " + sign +
                        ". To denoise what can be read of it, add --drop damage.");
}

}  // namespace cudafilters::denoise::video
