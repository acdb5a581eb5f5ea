// The pixels that come out depend on the pixels that go in, and on nothing else.
#include <thread>

#include "tests/elements/contract/subject.h"

namespace cudafilters::test {
namespace {

TEST(every_format_is_processed_at_odd_and_even_sizes) {
  Harness harness(subject().active);
  for (const GstVideoFormat format : all_formats()) {
    for (const Picture& picture : {noisy_frame(64, 48, format), noisy_frame(67, 45, format)}) {
      const Picture out = harness.process(picture);
      ck_assert_msg(out == alone(picture) && !(out == picture), "%s", picture.describe().c_str());
    }
  }
}

TEST(padding_is_never_read_into_the_picture) {
  Harness harness(subject().active, Memory::kSystem);
  // Eight more rows make 1080 into 1088.
  for (const Picture& picture : {noisy_frame(1366, 768), noisy_frame(1920, 1080)}) {
    const Picture expected = harness.process(picture);
    for (const int padding : {8, 13})
      ck_assert(harness.process(picture.with_padding(padding)) == expected);
  }
}

TEST(a_bottom_up_frame_is_the_same_picture) {
  const Picture picture = noisy_frame(50, 40, GST_VIDEO_FORMAT_RGBA);
  Picture flipped = picture;
  flipped.fill(
      [&](int component, int x, int y) { return picture.image().planes[component].at(x, 39 - y); });
  Harness harness(subject().active);
  Owned<GstBuffer> buffer = harness.buffer_of(flipped);
  GstVideoMeta* meta = gst_buffer_get_video_meta(buffer.get());
  meta->offset[0] = gsize{39} * meta->stride[0];
  meta->stride[0] = -meta->stride[0];
  ck_assert(read_picture(harness.process(std::move(buffer)).get(), picture) == alone(picture));
}

TEST(planes_may_lie_in_separate_memories) {
  const Picture picture = noisy_frame();
  const Owned<GstBuffer> whole = system_buffer(picture);
  Owned<GstBuffer> split(gst_buffer_new());
  gst_buffer_copy_into(split.get(), whole.get(), GST_BUFFER_COPY_META, 0, -1);
  const gsize luma = picture.info().offset[1];
  split.reset(
      gst_buffer_append(split.release(), gst_buffer_new_memdup(picture.bytes().data(), luma)));
  split.reset(gst_buffer_append(
      split.release(),
      gst_buffer_new_memdup(&picture.bytes()[luma], picture.bytes().size() - luma)));
  Harness harness(subject().active, Memory::kSystem);
  harness.negotiate(picture.info());
  ck_assert(read_picture(harness.process(std::move(split)).get(), picture) == alone(picture));
}

TEST(each_plane_of_planar_rgb_may_have_its_own_stride_and_memory) {
  for (const GstVideoFormat format : {GST_VIDEO_FORMAT_GBR, GST_VIDEO_FORMAT_GBRA_12LE}) {
    const Picture picture = noisy_frame(50, 40, format);
    GstVideoInfo info = picture.info();
    Owned<GstBuffer> buffer(gst_buffer_new());
    for (guint i = 0; i < info.finfo->n_planes; i++) {
      const Picture padded = picture.with_padding(2 + 6 * static_cast<int>(i));
      info.offset[i] = gst_buffer_get_size(buffer.get()) + padded.info().offset[i];
      info.stride[i] = padded.info().stride[i];
      buffer.reset(gst_buffer_append(
          buffer.release(), gst_buffer_new_memdup(padded.bytes().data(), padded.bytes().size())));
    }
    gst_buffer_add_video_meta_full(buffer.get(), GST_VIDEO_FRAME_FLAG_NONE, format, info.width,
                                   info.height, info.finfo->n_planes, info.offset, info.stride);
    Harness harness(subject().active, Memory::kSystem);
    harness.negotiate(picture.info());
    ck_assert(read_picture(harness.process(std::move(buffer)).get(), picture) == alone(picture));
  }
}

// A source such as videotestsrc lists its deepest formats first, and takes the first of the answer.
TEST(a_source_that_can_make_any_format_is_offered_a_common_one_first) {
  Harness harness(subject().active);
  const Owned<GstCaps> offer(gst_caps_from_string("video/x-raw, format={RGBA64_LE, GBRA, BGRA}"));
  const Owned<GstCaps> chosen(
      gst_caps_fixate(gst_pad_peer_query_caps(harness.get()->srcpad, offer.get())));
  ck_assert_str_eq(gst_structure_get_string(gst_caps_get_structure(chosen.get(), 0), "format"),
                   "BGRA");
}

TEST(a_crop_to_the_size_of_the_caps_is_applied) {
  const Picture whole = noisy_frame(96, 64);
  Picture part(GST_VIDEO_FORMAT_NV12, 48, 32);
  part.fill([&](int component, int x, int y) {
    const int subsampling = component == 0 ? 1 : 2;
    return whole.image().planes[component].at(x + 11 / subsampling, y + 7 / subsampling);
  });
  Owned<GstBuffer> buffer = system_buffer(whole);
  GstVideoCropMeta* crop = gst_buffer_add_video_crop_meta(buffer.get());
  std::tie(crop->x, crop->y, crop->width, crop->height) = std::tuple(11, 7, 48, 32);
  Harness harness(subject().active, Memory::kSystem);
  harness.negotiate(part.info());
  const Owned<GstBuffer> out = harness.process(std::move(buffer));
  ck_assert(read_picture(out.get(), part) == alone(part));
  ck_assert(gst_buffer_get_video_crop_meta(out.get()) == nullptr);
}

TEST(size_and_format_may_change_with_every_frame) {
  Harness harness(subject().active);
  for (const Picture& picture :
       {noisy_frame(1848, 1173, GST_VIDEO_FORMAT_I420),
        noisy_frame(1266, 1068, GST_VIDEO_FORMAT_GRAY8),
        noisy_frame(641, 481, GST_VIDEO_FORMAT_RGBA), noisy_frame(7, 5, GST_VIDEO_FORMAT_YUY2),
        noisy_frame(1, 1, GST_VIDEO_FORMAT_NV12), noisy_frame(641, 481, GST_VIDEO_FORMAT_NV21)}) {
    ck_assert_msg(harness.process(picture) == alone(picture), "%s", picture.describe().c_str());
  }
}

TEST(two_instances_in_two_threads_each_equal_their_run_alone) {
  const Picture picture = noisy_frame(200, 120);
  Harness first(subject().active);
  Harness second(subject().other);
  const auto count_equal = [&](Harness& harness, const Picture& expected) {
    int equal = 0;
    for (int i = 0; i < 50; i++) equal += static_cast<int>(harness.process(picture) == expected);
    return equal;
  };
  const Picture first_alone = alone(picture, subject().active);
  const Picture second_alone = alone(picture, subject().other);
  ck_assert(!(first_alone == second_alone));
  int second_equal = 0;
  std::thread other([&] { second_equal = count_equal(second, second_alone); });
  const int first_equal = count_equal(first, first_alone);
  other.join();
  ck_assert(first_equal == 50 && second_equal == 50);
}

TEST(the_same_frame_a_thousand_times_gives_one_result) {
  const Picture picture = noisy_frame(130, 70);
  const Picture expected = alone(picture);
  Harness harness(subject().active);
  for (int i = 0; i < 1000; i++) ck_assert_msg(harness.process(picture) == expected, "frame %d", i);
}

TEST(every_byte_of_an_output_buffer_is_defined) {
  const Picture picture = noisy_frame(33, 21, GST_VIDEO_FORMAT_YUY2);
  Picture expected = picture;
  std::fill(expected.bytes().begin(), expected.bytes().end(), 0);
  expected.fill([result = alone(picture)](int component, int x, int y) {
    return result.image().planes[component].at(x, y);
  });
  Harness harness(subject().active, memory_under_test(), Memory::kSystem);
  const Owned<GstBuffer> out = harness.process(harness.buffer_of(picture));
  gst_check_buffer_data(out.get(), expected.bytes().data(), expected.bytes().size());
}

TEST(interlaced_video_of_486_rows_has_its_spare_chroma_row) {
  for (const GstVideoFormat format : {GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_I420}) {
    Harness harness(subject().active, memory_under_test(), Memory::kSystem);
    harness.interlace_mode = GST_VIDEO_INTERLACE_MODE_INTERLEAVED;
    const Owned<GstBuffer> out =
        harness.process(harness.buffer_of(Picture::flat(format, 32, 486, 128)));
    const std::vector<uint8_t> flat(size_t{32} * (486 + 244), 128);
    gst_check_buffer_data(out.get(), flat.data(), flat.size());
  }
}

TEST(in_passthrough_the_buffer_itself_passes_through) {
  const Picture picture = noisy_frame();
  Harness harness(subject().active);
  gst_harness_add_propose_allocation_meta(harness.get(), GST_VIDEO_META_API_TYPE, nullptr);
  for (const bool is_passthrough : {true, false, true}) {
    set_properties(harness.element(), is_passthrough ? subject().passthrough : subject().active);
    Owned<GstBuffer> in = harness.buffer_of(picture);
    const GstBuffer* address = in.get();
    const Owned<GstBuffer> out = harness.process(std::move(in));
    ck_assert((out.get() == address) == is_passthrough);
    ck_assert((read_picture(out.get(), picture) == picture) == is_passthrough);
  }
}

TEST(downstream_without_video_meta_gets_default_strides) {
  const Picture picture = noisy_frame(50, 30);
  for (const bool is_passthrough : {true, false}) {
    Harness harness(subject().active, Memory::kSystem, Memory::kSystem);
    set_properties(harness.element(), is_passthrough ? subject().passthrough : subject().active);
    const Picture expected = harness.process(picture);
    const Owned<GstBuffer> out = harness.process(harness.buffer_of(picture.with_padding(6)));
    Picture as_bytes = picture;
    gst_buffer_extract(out.get(), 0, as_bytes.bytes().data(), as_bytes.bytes().size());
    ck_assert(as_bytes == expected);
  }
}

}  // namespace
}  // namespace cudafilters::test
