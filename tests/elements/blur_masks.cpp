// Where cudagaussianblur cannot tell what to hide, it hides more, and says why.

#include "tests/support/analytics.h"
#include "tests/support/harness.h"

namespace cudafilters::test {
namespace {

struct Area {
  int x, y, width, height;
};

// It paints its mask black, on grey frames.
class Painter : public Harness {
 public:
  explicit Painter(const Properties& properties) : Harness(properties) {
    set_properties(element(), {{"fill", "solid"}});
  }

  template <typename AddMetas>
  void paint(int width, int height, AddMetas add_metas) {
    const Picture grey = Picture::flat(GST_VIDEO_FORMAT_NV12, width, height, 128);
    Owned<GstBuffer> in = buffer_of(grey);
    add_metas(in.get());
    out_ = read_picture(process(std::move(in)).get(), grey);
  }
  void paint(int width, int height) {
    paint(width, height, [](GstBuffer*) {});
  }
  void paint_box(const char* type) {
    paint(96, 64, [&](GstBuffer* buffer) {
      gst_buffer_add_video_region_of_interest_meta(buffer, type, 40, 20, 10, 20);
    });
  }

  [[nodiscard]] int masked(Area area) const {
    int count = 0;
    for (int y = area.y; y < area.y + area.height; y++) {
      for (int x = area.x; x < area.x + area.width; x++) count += out_.at(0, x, y) == 16 ? 1 : 0;
    }
    return count;
  }
  [[nodiscard]] int masked() const { return masked({0, 0, out_.info().width, out_.info().height}); }
  [[nodiscard]] bool hides(Area area) const { return masked(area) == area.width * area.height; }
  [[nodiscard]] bool hides_only(Area area) const { return hides(area) && masked() == masked(area); }

  void expect_no_warning() { ck_assert(messages(GST_MESSAGE_WARNING).empty()); }
  void expect_one_warning(const std::string& words) {
    const std::vector<std::string> warnings = messages(GST_MESSAGE_WARNING);
    ck_assert_msg(warnings.size() == 1 && warnings[0].find(words) != std::string::npos,
                  "wanted '%s', got %zu: '%s'", words.c_str(), warnings.size(),
                  warnings.empty() ? "" : warnings[0].c_str());
  }

 private:
  Picture out_{GST_VIDEO_FORMAT_NV12, 1, 1};
};

TEST(a_region_that_hides_nothing_is_reported_once_with_how_to_give_fractions) {
  for (const char* region :
       {"0.1,0.1,0.4,0.4", "0,0,1,1", "0.1,0.1,0.9,0.2,0.5,0.8", "1920,0,50,50", "-90,-90,90,500",
        "1900,1200,2100,1000,2100,1200", "50,50,0,90", "0,0,100,100,300,300", "9,9,9,9,9,9",
        "0,0,90,0,90,90,90,0"}) {
    Painter painter(
        {{"regions", std::string("0,0,99,99;") + region}, {"regions-size", "1920x1080"}});
    painter.paint(96, 54);
    painter.paint(192, 108);
    painter.expect_one_warning("Region 2 of regions covers nothing");
    set_properties(painter.element(), {{"regions", region}});
    painter.paint(192, 108);
    painter.expect_one_warning("fractions of the frame with regions-size=1x1");
  }
}

TEST(a_region_that_hides_something_is_not_reported) {
  for (const auto& [region, size] : {std::pair{"0.1,0.1,0.4,0.4", "1x1"},
                                     {"0.5,0.5,0.5,0.5", "16x9"},
                                     {"1919,1079,50,50", "1920x1080"},
                                     {"0,0,90,90,90,0,0,90", "1920x1080"},
                                     {"", "100x900"}}) {
    Painter painter({{"regions", region}, {"regions-size", size}});
    painter.paint(96, 54);
    painter.expect_no_warning();
  }
}

// A target in a picture of 320x180, and where it is if that is squeezed, cropped or made taller.
constexpr std::array kPlacesInFourByThree = {Area{45, 18, 30, 36}, Area{20, 18, 40, 36},
                                             Area{45, 36, 30, 27}};

TEST(another_aspect_is_covered_whether_it_was_squeezed_or_cropped) {
  for (const auto& [regions, size] : {std::pair{"60,18,40,36", "320x180"},
                                      {"60,18,100,18,100,54,60,54", "320x180"},
                                      {"0.1875,0.1,0.125,0.2", "1x1"}}) {
    Painter painter({{"regions", regions}, {"regions-size", size}});
    painter.paint(320, 180);
    painter.expect_no_warning();
    for (int i = 0; i < 3; i++) painter.paint(240, 180);
    for (const Area& place : kPlacesInFourByThree) ck_assert(painter.hides(place));
    ck_assert_int_lt(painter.masked(), 240 * 180 / 15);
    painter.expect_one_warning("drawn for 320x180, and the frame is 240x180");
  }
}

TEST(an_inverted_mask_shows_only_what_every_reading_of_another_aspect_shows) {
  Painter painter({{"regions", "60,18,40,36"}, {"regions-size", "320x180"}, {"invert", "true"}});
  painter.paint(240, 180);
  ck_assert(painter.masked({45, 36, 15, 18}) == 0 && painter.masked() == 240 * 180 - 15 * 18);
}

TEST(wide_pixels_and_a_few_spare_rows_are_not_another_aspect) {
  Painter painter({{"regions", "0,0,960,1080"}, {"regions-size", "1920x1080"}});
  painter.paint(240, 136);
  ck_assert(painter.hides_only({0, 0, 120, 136}));
  painter.pixel_aspect = {4, 3};
  painter.paint(240, 180);
  ck_assert(painter.hides_only({0, 0, 120, 180}));
  painter.expect_no_warning();
}

TEST(a_turn_to_portrait_masks_the_whole_frame_until_it_turns_back) {
  for (const char* invert : {"false", "true"}) {
    Painter painter({{"regions", "0,0,48,54"}, {"invert", invert}});
    painter.paint(96, 54);
    for (int i = 0; i < 3; i++) painter.paint(54, 96);
    ck_assert(painter.hides({0, 0, 54, 96}));
    painter.paint(96, 54);
    ck_assert_int_eq(painter.masked(), 48L * 54);
    painter.expect_one_warning("turned between landscape and portrait");
  }
}

TEST(fractions_with_a_shape_are_covered_from_the_first_frame) {
  Painter painter({{"regions", "0.1875,0.1,0.125,0.2"}, {"regions-size", "1x1@16x9"}});
  painter.paint(240, 180);
  for (const Area& place : kPlacesInFourByThree) ck_assert(painter.hides(place));
  painter.expect_one_warning("drawn for 16x9");
}

TEST(the_case_of_a_type_does_not_matter) {
  for (const auto& [wanted, type] : {std::pair{"person", "Person"},
                                     {"car, PERSON", "person"},
                                     {"person", "person\r"},
                                     {"FUßGÄNGER", "fussgänger"},
                                     {"*", "\xff"}}) {
    Painter painter(Properties{{"roi-type", wanted}});
    painter.paint_box(type);
    ck_assert(painter.hides_only({40, 20, 10, 20}));
    painter.paint_box("dog");
    painter.expect_no_warning();
  }
}

TEST(boxes_that_never_match_are_reported_once) {
  Painter painter(Properties{{"roi-type", "person"}});
  painter.paint(96, 64);
  painter.expect_no_warning();
  for (int i = 0; i < 3; i++) painter.paint_box("object");
  painter.expect_one_warning("'object' arrive and are not hidden");
  set_properties(painter.element(), {{"roi-type", "objects"}});
  painter.paint_box("object");
  painter.expect_one_warning("roi-type=objects");
}

TEST(the_margin_grows_boxes_and_not_regions) {
  Painter painter({{"roi-type", "face"}, {"margin", "0.25"}});
  painter.paint_box("face");
  ck_assert(painter.hides_only({37, 15, 16, 30}));
  set_properties(painter.element(), {{"regions", "4,4,8,8"}});
  painter.paint(96, 64);
  ck_assert(painter.hides_only({4, 4, 8, 8}));
}

TEST_IF(analytics() != nullptr, analytics_objects_are_hidden_by_their_type) {
  const auto add_objects = [](GstBuffer* buffer) {
    for (const auto& [type, x] : {std::pair{"car", 60}, {"Person", -4}}) {
      auto* meta = call_analytics<GstMeta*>("gst_buffer_add_analytics_relation_meta", buffer);
      AnalyticsEntry entry{};
      call_analytics("gst_analytics_relation_meta_add_tracking_mtd", meta, guint64{5},
                     GstClockTime{0}, &entry);
      call_analytics("gst_analytics_relation_meta_add_od_mtd", meta, g_quark_from_string(type), x,
                     20, 20, 10, 0.9F, &entry);
    }
  };
  Painter painter({{"roi-type", "person"}, {"margin", "0.1"}});
  painter.paint(96, 64, add_objects);
  ck_assert(painter.hides_only({0, 19, 18, 12}));
  painter.expect_no_warning();
  set_properties(painter.element(), {{"roi-type", "face"}});
  painter.paint(96, 64, add_objects);
  painter.expect_one_warning("arrive and are not hidden");
}

}  // namespace
}  // namespace cudafilters::test
