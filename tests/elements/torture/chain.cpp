#include "tests/elements/torture/chain.h"

#include <algorithm>

#include "tests/elements/torture/segment.h"

namespace cudafilters::test {
namespace {

using Values = std::vector<std::string>;
using Choices = std::vector<std::pair<std::string, Values>>;

// These include the extreme values, except those that take minutes on a CPU.
const Choices& choices_for(const std::string& element) {
  static const Values either = {"true", "false"};
  static const std::map<std::string, Choices> choices = {
      {"cudabm3d",
       {{"sigma", {"-1", "-1", "-1", "0", "0.01", "15", "255"}},
        {"chroma-sigma", {"-1", "-1", "0", "8", "255"}},
        {"strength", {"1", "1", "0", "0.001", "10"}},
        {"max-sigma", {"-1", "-1", "0", "3"}},
        {"preset", {"fast", "balanced", "best"}},
        {"estimate", {"basic", "final"}},
        {"transform", {"auto", "auto", "dct", "haar", "bior", "fft"}},
        {"block-step", {"0", "0", "3", "8"}},
        {"search-radius", {"0", "0", "1", "7", "40"}},
        {"group-size", {"0", "4", "8", "16", "32"}},
        {"temporal", {"true", "true", "false"}},
        {"view", {"result", "result", "split", "noise"}}}},
      {"cudahog",
       {{"variant", {"skimage", "opencv"}},
        {"cell-size", {"3", "5", "8", "16", "128"}},
        {"block-size", {"1", "2", "3"}},
        {"bins", {"1", "9", "18", "180"}},
        {"norm", {"l2", "l2-hys", "l1", "l1-sqrt"}},
        {"gamma", either},
        {"signed-gradient", either},
        {"view", {"none", "none", "glyphs", "overlay", "boxes"}},
        {"model", {"people", ""}},
        {"label", {"", "walker"}},
        {"hit-threshold", {"0", "-3", "-100", "100"}},
        {"scale-step", {"1", "1.05", "1.3", "16"}},
        {"group-threshold", {"0", "1", "2"}},
        {"window-stride", {"8", "8", "4", "6", "16", "1024"}},
        {"attach-descriptor", either},
        {"post-messages", either}}},
      {"cudagaussianblur",
       {{"sigma", {"0", "0", "0.01", "1.2", "4", "30", "500", "-1", "-20"}},
        {"sigma-y", {"0", "0", "0", "2", "500", "-3"}},
        {"kernel-size", {"0", "0", "0", "1", "5", "127"}},
        {"relative-sigma", {"0", "0", "0", "0.2", "10"}},
        {"border", {"reflect101", "reflect", "replicate", "constant"}},
        {"regions", {"", "0,0,1,1", "-9,-9,999,999", "9,9,50,40; 70,5,90,60,40,50,99,-7"}},
        {"regions-size", {"100x100", "16x9", "1920x1080"}},
        {"roi-type", {"person", "face", "*", "walker,face"}},
        {"margin", {"0", "0.2", "10"}},
        {"invert", either},
        {"fill", {"blur", "blur", "solid"}},
        {"fill-color", {"0", "0xff102030", "0xffffffff"}}}},
  };
  return choices.at(element);
}

GstElement* make_memory_filter(Memory memory) {
  std::string on_gpu = "video/x-raw(memory:CUDAMemory); video/x-raw, format={NV21";
  for (const GstVideoFormat format : system_only_formats())
    on_gpu += std::string(",") + gst_video_format_to_string(format);
  on_gpu += "}";
  const Owned<GstCaps> caps(
      gst_caps_from_string(memory == Memory::kSystem ? "video/x-raw" : on_gpu.c_str()));
  return gst_element_factory_make_full("capsfilter", "caps", caps.get(), nullptr);
}

void expose(GstElement* bin, GstElement* element, const char* pad_name) {
  const Owned<GstPad> pad(gst_element_get_static_pad(element, pad_name));
  gst_element_add_pad(bin, gst_ghost_pad_new(pad_name, pad.get()));
}

}  // namespace

Links default_links() {
  return {{"cudabm3d", {}, memory_under_test()},
          {"cudahog", {{"model", "people"}}, memory_under_test()},
          {"cudagaussianblur", {{"roi-type", "person"}}, memory_under_test()}};
}

Links random_links(Rng& rng) {
  Links links = default_links();
  // Without regions-size, regions would scale by the first frame, which differs between two chains.
  links.back().properties = {{"regions-size", "100x100"}};
  for (Link& link : links) link.output = random_memory(rng);
  if (rng.one_in(2)) {
    for (int i = 2; i > 0; i--) std::swap(links[i], links[rng.between(0, i)]);
  }
  return links;
}

Properties random_properties(const std::string& element, Rng& rng) {
  Properties properties;
  for (int count = rng.between(1, 4); count > 0; count--) {
    const auto [name, values] = rng.pick(choices_for(element));
    properties[name] = rng.pick(values);
  }
  return properties;
}

bool is_about_a_random_mask(const std::string& warning) {
  return std::ranges::any_of(
      std::array{"of regions covers nothing", "regions was drawn for", "none so far has matched",
                 "has no model"},
      [&](const char* words) { return warning.find(words) != std::string::npos; });
}

Owned<GstElement> make_chain(const Links& links) {
  Owned<GstElement> bin(GST_ELEMENT(gst_object_ref_sink(gst_bin_new(nullptr))));
  GstElement* last = nullptr;
  const auto append = [&](GstElement* element) {
    gst_bin_add(GST_BIN(bin.get()), element);
    if (last == nullptr) expose(bin.get(), element, "sink");
    expect(last == nullptr || gst_element_link(last, element), "the chain does not link");
    last = element;
  };
  for (const Link& link : links) {
    const Owned<GstElement> element = make_element(link.properties, link.element);
    gst_element_set_name(element.get(), link.element.c_str());
    append(element.get());
    if (link.output) append(make_memory_filter(*link.output));
    if (link.has_queue)
      append(gst_element_factory_make_full("queue", "max-size-buffers", 2, nullptr));
  }
  expose(bin.get(), last, "src");
  return bin;
}

Owned<GstElement> element_in(GstElement* chain, const std::string& name) {
  return Owned<GstElement>(gst_bin_get_by_name(GST_BIN(chain), name.c_str()));
}

}  // namespace cudafilters::test
