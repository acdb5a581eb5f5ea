// cudahog with mode=cover: what it reads, and how its boxes leave it.
#include "tests/elements/hog_boxes.h"
#include "tests/support/analytics.h"
#include "tests/support/yard.h"

namespace cudafilters::test {
namespace {

using hog::Detection;

const Properties kForegroundOnly = {
    {"model", "people"}, {"mode", "cover"}, {"hit-threshold", "99"}};
const Properties kManyTracks = {
    {"model", "people"}, {"mode", "cover"}, {"hit-threshold", "-4"}, {"post-messages", "true"}};
const Yard kColouredFigure{.figure = {50, 40, 14, 40, 0}, .colour = {-1, 100, 160}};

Owned<GstBuffer> process(Harness& harness, const Yard& yard, int frame) {
  Owned<GstBuffer> in = harness.buffer_of(yard.picture(GST_VIDEO_FORMAT_NV12));
  GST_BUFFER_PTS(in.get()) = (frame + 1) * GST_SECOND / 10;
  return harness.process(std::move(in));
}

double hidden_share(Harness& harness, int frame) {
  return covered_share(kColouredFigure.figure,
                       regions_on(process(harness, kColouredFigure, frame).get(), "person"));
}

TEST(chroma_is_read_whether_or_not_the_frame_passes_through) {
  for (const char* view : {"none", "boxes"}) {
    Harness harness(kForegroundOnly);
    gst_harness_add_propose_allocation_meta(harness.get(), GST_VIDEO_META_API_TYPE, nullptr);
    set_properties(harness.element(), {{"view", view}});
    process(harness, {}, 0);
    ck_assert(hidden_share(harness, 1) == 1);
  }
}

TEST(the_camera_and_the_mode_may_change_while_playing) {
  Harness harness(kForegroundOnly);
  for (int frame = 0;
       const auto& [name, value, hidden] :
       std::vector<std::tuple<const char*, const char*, double>>{{"camera", "moving", 0},
                                                                 {"camera", "fixed", 1},
                                                                 {"mode", "detect", 0},
                                                                 {"mode", "cover", 1}}) {
    set_properties(harness.element(), {{name, value}});
    process(harness, {}, frame++);
    ck_assert(hidden_share(harness, frame++) == hidden);
  }
}

TEST(ids_stay_and_are_the_same_in_the_metas_and_the_message) {
  Harness harness(kManyTracks);
  const std::vector<Detection> first = regions_on(process(harness, {}, 0).get(), "person");
  ck_assert(!first.empty() && first[0].id == 1);
  gst_bus_set_flushing(GST_ELEMENT_BUS(harness.element()), TRUE);
  gst_bus_set_flushing(GST_ELEMENT_BUS(harness.element()), FALSE);
  for (int frame = 1; frame < 12; frame++) {
    const Owned<GstBuffer> out = process(harness, {}, frame);
    const std::vector<Detection> boxes = regions_on(out.get(), "person");
    ck_assert(boxes[0].id == 1 && covered_share(first[0], {boxes.data(), 1}) > 0.5);
    const Owned<GstMessage> message = harness.pop_message(GST_MESSAGE_ELEMENT);
    ck_assert(detections_in(gst_message_get_structure(message.get())) == boxes);
    ck_assert(detections_in(gst_custom_meta_get_structure(
                  gst_buffer_get_custom_meta(out.get(), "GstHogDetectionsMeta"))) == boxes);
  }
}

TEST(a_flush_drops_the_tracks_and_their_ids_are_not_used_again) {
  Harness harness(kManyTracks);
  const std::vector<Detection> before = regions_on(process(harness, {}, 0).get(), "person");
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  for (GstEvent* event : {gst_event_new_flush_start(), gst_event_new_flush_stop(TRUE),
                          gst_event_new_segment(&segment)})
    gst_harness_push_event(harness.get(), event);
  std::vector<Detection> after = regions_on(process(harness, {}, 0).get(), "person");
  for (Detection& box : after) box.id -= static_cast<int>(before.size());
  ck_assert(!after.empty() && after == before);
}

TEST_IF(analytics() != nullptr, a_track_is_an_analytics_object_related_to_its_id) {
  Harness harness(kManyTracks);
  process(harness, {}, 0);
  const Owned<GstBuffer> out = process(harness, {}, 1);
  auto* meta = call_analytics<GstMeta*>("gst_buffer_get_analytics_relation_meta", out.get());
  const auto objects = call_analytics<guintptr>("gst_analytics_od_mtd_get_mtd_type");
  const auto tracks = call_analytics<guintptr>("gst_analytics_tracking_mtd_get_mtd_type");
  constexpr int kRelatesTo = 1 << 3;
  gpointer position = nullptr;
  for (const Detection& box : regions_on(out.get(), "person")) {
    AnalyticsEntry object{};
    AnalyticsEntry track{};
    ck_assert(
        call_analytics("gst_analytics_relation_meta_iterate", meta, &position, objects, &object));
    ck_assert(call_analytics("gst_analytics_relation_meta_get_direct_related", meta, object.id,
                             kRelatesTo, tracks, nullptr, &track));
    guint64 id = 0;
    GstClockTime first_seen = 0;
    GstClockTime last_seen = 0;
    gboolean is_lost = TRUE;
    call_analytics("gst_analytics_tracking_mtd_get_info", &track, &id, &first_seen, &last_seen,
                   &is_lost);
    ck_assert(static_cast<int>(id) == box.id && last_seen == GST_SECOND / 5 && is_lost == FALSE);
    ck_assert(box.id > 1 || first_seen == GST_SECOND / 10);
  }
}

TEST(cover_with_no_model_is_refused) {
  Harness harness({});
  set_properties(harness.element(), {{"mode", "cover"}});
  ck_assert(gst_harness_push(harness.get(), harness.buffer_of(Yard().picture()).release()) ==
            GST_FLOW_ERROR);
  const std::vector<std::string> errors = harness.messages(GST_MESSAGE_ERROR);
  ck_assert(errors.size() == 1 && errors[0].find("Set model=people") != std::string::npos);
}

}  // namespace
}  // namespace cudafilters::test
