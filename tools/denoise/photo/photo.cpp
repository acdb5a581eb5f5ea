#include "tools/denoise/photo/photo.h"

#include <cerrno>
#include <fstream>

#include "tools/denoise/photo/conversion.h"
#include "tools/denoise/photo/exif.h"
#include "tools/denoise/photo/formats.h"
#include "tools/denoise/photo/masking.h"

namespace cudafilters::denoise::photo {
namespace {

Bytes read_whole_file(const std::filesystem::path& path) {
  std::ifstream stream(path, std::ios::binary | std::ios::ate);
  Bytes bytes(stream ? static_cast<size_t>(stream.tellg()) : 0, '\0');
  if (!stream.seekg(0).read(bytes.data(), std::ssize(bytes)))
    throw common::Failure(std::string("it cannot be read: ") + g_strerror(errno));
  return bytes;
}

void write_whole_file(const std::filesystem::path& path, ByteView picture, ByteView trailer) {
  std::ofstream stream(path, std::ios::binary);
  stream << picture << trailer;
  stream.close();
  if (stream) return;
  throw common::Failure(std::string("the output cannot be written: ") + g_strerror(errno) +
                        ". Check its folder, and the room on its disk.");
}

void copy_first_channel(const Image& from, Image& to) {
  std::vector<uint8_t> samples(from.layout().row_size());
  for (int y = 0; y < from.height(); y++) {
    const Run row{0, y, from.width(), 0};
    from.get(row, samples.data());
    to.set(row, samples.data());
  }
}

}  // namespace

bool is_photograph(const std::filesystem::path& file) {
  std::array<char, kSignatureSize> start{};
  std::ifstream stream(file, std::ios::binary);
  stream.read(start.data(), start.size());
  return format_of(view_of(start.data(), stream.gcount())) != nullptr;
}

void Denoiser::denoise(const Task& task) try {
  const Bytes file = read_whole_file(task.input);
  const Format* source = format_of(file);
  if (source == nullptr) throw common::Failure("it changed while it was read. Try again.");
  const Format& target = output_format(task, source);

  Picture picture = source->read(file, task, target);
  if (task.options.filters.has_mask()) prepare_for_mask(picture, task);
  convert(picture, *source, target, task);
  if (task.options.filters.hide_people && !has_cautioned_.exchange(true)) {
    task.report.notice(
        "Look at each result: in a photograph, hide-people finds only whole, upright people, and "
        "misses close-ups.");
  }
  task.report.set_turn(turn_of(orientation_of(picture.metadata)));

  filter(picture.image, task);
  if (picture.is_premultiplied && &target == &kTiff) picture.image.limit_colours_to_alpha();
  if (picture.is_premultiplied && &target != &kTiff) picture.image.divide_colours_by_alpha();

  write_whole_file(task.partial_output, target.write(picture, task), picture.metadata.trailer);
} catch (const std::bad_alloc&) {
  throw common::Failure("there is not enough memory for it. Free some, or cut it into parts.");
}

// Grey with alpha is stored as RGBA. It is only filtered as that where a mask must cover the alpha.
void Denoiser::filter(Image& image, const Task& task) {
  Layout layout = image.layout();
  if (!layout.is_grey || !layout.has_alpha || task.options.filters.has_mask())
    return filters_.filter(image, task);
  layout.has_alpha = false;
  Image grey(layout);
  copy_first_channel(image, grey);
  filters_.filter(grey, task);
  copy_first_channel(grey, image);
}

}  // namespace cudafilters::denoise::photo
