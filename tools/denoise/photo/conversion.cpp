#include "tools/denoise/photo/conversion.h"

#include <webp/encode.h>

#include <algorithm>

namespace cudafilters::denoise::photo {
namespace {

void check_that_it_fits(const Picture& picture, const Format& target) {
  const Layout& layout = picture.image.layout();
  const Metadata& metadata = picture.metadata;
  std::vector<std::string> excess;
  if (layout.depth == 16 && !target.holds_16_bits) excess.emplace_back("its 16 bits");
  if (layout.has_alpha && !target.holds_alpha) excess.emplace_back("its alpha channel");
  if (&target == &kWebp) {
    if (std::max(layout.width, layout.height) > WEBP_MAX_DIMENSION)
      excess.emplace_back("more than " G_STRINGIFY(WEBP_MAX_DIMENSION) " pixels on a side");
    if (layout.is_grey && !metadata.icc.empty()) excess.emplace_back("its grey ICC profile");
  }
  // A profile overrides gAMA and cHRM, and cICP overrides a profile.
  for (const Block& block : metadata.blocks) {
    if (block.kind == Block::Kind::kColours && (metadata.icc.empty() || block.id == "cICP"))
      excess.push_back("the colours that " + block.name + " gives");
  }
  if (excess.empty()) return;
  std::string list;
  for (const std::string& item : excess) list += (list.empty() ? "" : " or ") + item;
  throw cannot_hold(target, list);
}

}  // namespace

void convert(Picture& picture, const Format& source, const Format& target, const Task& task) {
  const bool is_same = &source == &target;
  // PNG's writer takes the blocks themselves, and the others take them with the original.
  if (is_same && (&target == &kPng || !picture.original.empty())) return;
  if (!is_same) {
    check_that_it_fits(picture, target);
    if (task.options.quality) picture.is_lossless = false;
  }
  Metadata& metadata = picture.metadata;
  Omissions omissions;
  for (const Block& block : metadata.blocks) {
    if (block.kind != Block::Kind::kRedundant) omissions.insert(block.name);
  }
  if (!metadata.trailer.empty()) omissions.insert(trailer_name(metadata));
  tell_of_omissions(task, "it cannot be carried into a new " + target.name, omissions);
  metadata.blocks.clear();
  metadata.trailer.clear();
  picture.original = {};
}

}  // namespace cudafilters::denoise::photo
