// The HTTP server's parts, and the server itself in front of a camera that the test plays.
#include <gst/app/app.h>
#include <gst/video/video.h>

#include <array>
#include <cmath>

#include "tests/support/suite.h"
#include "tools/common/pipeline.h"
#include "tools/restream/http/api.h"
#include "tools/restream/http/host.h"
#include "tools/restream/http/jpeg.h"
#include "tools/restream/http/metrics.h"
#include "tools/restream/http/server.h"

namespace cudafilters::test {
namespace {

using namespace restream;
using Verdict = http::Digest::Verdict;

bool has(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

std::string md5_of(const std::string& text) {
  g_autofree char* sum = g_compute_checksum_for_string(G_CHECKSUM_MD5, text.c_str(), -1);
  return sum;
}

// What a client sends to GET /door.jpg?width=20.
std::string answer_to(const std::string& challenge, const std::string& password) {
  const size_t start = challenge.find("nonce=\"") + 7;
  const std::string nonce = challenge.substr(start, challenge.find('"', start) - start);
  const std::string response = md5_of(md5_of("nvr:cudafilters-restream:" + password) + ":" + nonce +
                                      ":00000001:abc:auth:" + md5_of("GET:/door.jpg?width=20"));
  return R"(Digest username="nvr", uri="/door.jpg?width=20", qop=auth, nc=00000001, cnonce="abc")" +
         (", nonce=\"" + nonce + "\", response=\"" + response + "\"");
}

Verdict verdict_of(const http::Digest& digest, const std::string& header, GstClockTime time,
                   const char* url = "http://host/door.jpg?width=20") {
  g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, nullptr);
  return digest.check(header.c_str(), "GET", uri, time);
}

TEST(a_login_holds_for_one_url_until_its_nonce_expires) {
  const http::Digest digest({"nvr", "pw"});
  const std::string header = answer_to(digest.challenge(Verdict::kRefused, 5), "pw");
  ck_assert(verdict_of(digest, header, 6) == Verdict::kAccepted);
  ck_assert(verdict_of(digest, header, 5 + http::Digest::kNonceLifetime) == Verdict::kStale);
  ck_assert(verdict_of(digest, header, 6, "http://host/yard.jpg?width=20") == Verdict::kRefused);
  ck_assert(verdict_of(digest, header, 6, "http://host/door.jpg") == Verdict::kRefused);
  ck_assert(has(digest.challenge(Verdict::kStale, 5), "stale=true"));
  ck_assert(!has(digest.challenge(Verdict::kRefused, 5), "stale"));
}

TEST(a_nonce_from_before_a_restart_is_stale) {
  const std::string challenge = http::Digest({"nvr", "pw"}).challenge(Verdict::kRefused, 5);
  const http::Digest restarted({"nvr", "pw"});
  ck_assert(verdict_of(restarted, answer_to(challenge, "pw"), 6) == Verdict::kStale);
  ck_assert(verdict_of(restarted, answer_to(challenge, "wrong"), 6) == Verdict::kRefused);
}

TEST(a_malformed_login_is_refused) {
  const http::Digest digest({"nvr", "pw"});
  for (const char* header :
       {"", "Digest", "Digest ", "Digest ,=,\"", "Digest response, uri, nonce", "Basic bnZyOnB3"})
    ck_assert_msg(verdict_of(digest, header, 0) == Verdict::kRefused, "%s", header);
}

TEST(the_machines_name_is_its_own_only_if_the_network_can_reach_the_server) {
  const std::string machine = g_get_host_name();
  for (const char* host : {"192.0.2.1", "::1", "LocalHost"})
    ck_assert(http::is_own_host(host, "127.0.0.1"));
  for (const char* host : {"example.com", "127.0.0.1.example.com", "localhost.example.com", ""})
    ck_assert(!http::is_own_host(host, "0.0.0.0"));
  ck_assert(http::is_own_host(machine, "0.0.0.0") && http::is_own_host(machine + ".local", "::"));
  ck_assert(!http::is_own_host(machine + ".local", "127.0.0.1"));
}

ingest::ServiceStats stats_of_door() {
  ingest::ServiceStats stats;
  ingest::CameraStats& door = stats.cameras.emplace_back();
  door.name = "door";
  door.has_signal = true;
  return stats;
}

TEST(a_message_is_valid_json_and_stays_out_of_the_metrics) {
  ingest::ServiceStats stats = stats_of_door();
  stats.reload_error = "line 3";
  stats.cameras[0].has_signal = false;
  stats.cameras[0].cause = "said \"no\"\n\xff";
  stats.cameras[0].publishing = {false, "refused"};
  ck_assert(has(http::cameras_json(stats).body, "\"said \\\"no\\\"\\n\uFFFD\""));
  const std::string text = http::metrics(stats).body;
  ck_assert(has(text, "cudafilters_publish_up{camera=\"door\"} 0\n"));
  ck_assert(has(text, "cudafilters_last_reload_successful 0\n"));
  ck_assert(!has(text, "said") && !has(text, "refused") && !has(text, "line 3"));
}

Owned<GstSample> first_sample(const common::Pipeline& pipeline, std::vector<GstElement*> chain) {
  chain.push_back(pipeline.add("appsink"));
  common::link(chain);
  gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
  return Owned<GstSample>(
      gst_app_sink_try_pull_sample(GST_APP_SINK(chain.back()), 20 * GST_SECOND));
}

// One colour, with rows that are padded as a decoder's are.
Owned<GstSample> plain_frame(const std::string& fields, const char* argb) {
  const common::Pipeline pipeline;
  const Owned<GstSample> packed = first_sample(
      pipeline,
      {pipeline.add("videotestsrc", {{"pattern", "solid-color"}, {"foreground-color", argb}}),
       pipeline.add_caps_filter("video/x-raw,format=RGB"), pipeline.add("videoconvert"),
       pipeline.add_caps_filter("video/x-raw," + fields)});
  GstCaps* caps = gst_sample_get_caps(packed.get());
  GstVideoInfo info;
  gst_video_info_from_caps(&info, caps);
  GstVideoInfo wide = info;
  GstVideoAlignment padding{.padding_top = 0,
                            .padding_bottom = 6,
                            .padding_left = 0,
                            .padding_right = 40,
                            .stride_align = {}};
  gst_video_info_align(&wide, &padding);
  const Owned<GstBuffer> buffer(gst_buffer_new_allocate(nullptr, wide.size, nullptr));
  gst_buffer_memset(buffer.get(), 0, 0, wide.size);
  gst_buffer_add_video_meta_full(buffer.get(), GST_VIDEO_FRAME_FLAG_NONE, info.finfo->format,
                                 info.width, info.height, info.finfo->n_planes, wide.offset,
                                 wide.stride);
  GstVideoFrame from;
  GstVideoFrame to;
  ck_assert(gst_video_frame_map(&from, &info, gst_sample_get_buffer(packed.get()), GST_MAP_READ));
  ck_assert(gst_video_frame_map(&to, &info, buffer.get(), GST_MAP_WRITE));
  ck_assert(gst_video_frame_copy(&to, &from));
  gst_video_frame_unmap(&from);
  gst_video_frame_unmap(&to);
  return Owned<GstSample>(gst_sample_new(buffer.get(), caps, nullptr, nullptr));
}

class DecodedJpeg {
 public:
  explicit DecodedJpeg(const std::string& jpeg) {
    const common::Pipeline pipeline;
    GstElement* source = pipeline.add("appsrc", {{"caps", "image/jpeg"}});
    gst_app_src_push_buffer(GST_APP_SRC(source), gst_buffer_new_memdup(jpeg.data(), jpeg.size()));
    sample_ = first_sample(pipeline, {source, pipeline.add("jpegdec")});
    gst_video_info_from_caps(&info, gst_sample_get_caps(sample_.get()));
  }

  // The difference between the last pixel of a row and this colour, as JFIF defines its samples.
  [[nodiscard]] double error(int row, double red, double green, double blue) const {
    const double luma = 0.299 * red + 0.587 * green + 0.114 * blue;
    const std::array expected{luma, 128 + (blue - luma) / 1.772, 128 + (red - luma) / 1.402};
    double worst = 0;
    for (int plane = 0; plane < 3; plane++) {
      const int shift = plane == 0 ? 0 : 1;
      const int index = (row >> shift) * info.stride[plane] + ((info.width - 1) >> shift);
      guint8 level = 0;
      gst_buffer_extract(gst_sample_get_buffer(sample_.get()), info.offset[plane] + index, &level,
                         1);
      worst = std::max(worst, std::abs(level - expected[plane]));
    }
    return worst;
  }

  GstVideoInfo info{};

 private:
  Owned<GstSample> sample_;
};

TEST(a_jpeg_has_the_frames_colour_in_every_format) {
  std::vector<std::string> cases{"I420,colorimetry=bt709", "NV12,colorimetry=1:4:0:0",
                                 "Y444,colorimetry=1:3:0:0", "P010_10LE,colorimetry=bt2020",
                                 "I420,interlace-mode=interleaved"};
  cases.insert(cases.end(),
               {"NV12",    "NV21",      "I420",      "YV12",      "Y42B",  "Y444",     "YUY2",
                "UYVY",    "AYUV",      "RGB",       "BGR",       "RGBA",  "BGRx",     "P010_10LE",
                "P016_LE", "I420_10LE", "I422_10LE", "Y444_16LE", "GRAY8", "GRAY16_LE"});
  for (const std::string& format : cases) {
    const bool is_gray = format.starts_with("GRAY");
    const auto frame =
        plain_frame("width=70,height=52,format=" + format, is_gray ? "0xffe6e6e6" : "0xff28e63c");
    for (const int width : {70, 33}) {
      const DecodedJpeg jpeg(http::encode_jpeg({frame.get()}, width));
      const int row = jpeg.info.height - 1;
      const double error = is_gray ? jpeg.error(row, 230, 230, 230) : jpeg.error(row, 40, 230, 60);
      ck_assert_msg(error < 4, "%s, %d wide, is off by %.1f", format.c_str(), width, error);
    }
  }
}

TEST(two_frames_of_an_odd_size_each_fill_half_of_a_jpeg) {
  const auto white = plain_frame("format=I420,width=35,height=31", "0xffffffff");
  const auto blue = plain_frame("format=I420,width=35,height=31", "0xff0000ff");
  const DecodedJpeg jpeg(http::encode_jpeg({white.get(), blue.get()}, 1000));
  ck_assert(jpeg.info.width == 35 && jpeg.info.height == 64);
  ck_assert(jpeg.error(31, 255, 255, 255) < 4 && jpeg.error(32, 0, 0, 255) < 4);
}

// A server with one camera, door, which has a signal but no frame until the test writes one.
struct Site {
  Site() {
    config::ServerSettings settings;
    settings.http_port = 0;
    const auto find_preview = [this](const std::string&) {
      snapshots_asked++;
      return preview;
    };
    server.emplace(settings, http::Backend{stats_of_door, find_preview});
  }

  [[nodiscard]] Owned<GSocket> get(const std::string& path) const {
    Owned<GSocket> socket(
        g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, G_SOCKET_PROTOCOL_TCP, nullptr));
    const Owned<GSocketAddress> address(
        g_inet_socket_address_new_from_string("127.0.0.1", server->port()));
    ck_assert(g_socket_connect(socket.get(), address.get(), nullptr, nullptr));
    const std::string request = "GET " + path + " HTTP/1.1\r\nHost: localhost\r\n\r\n";
    ck_assert(g_socket_send(socket.get(), request.data(), request.size(), nullptr, nullptr) > 0);
    return socket;
  }

  void wait_for_snapshots(size_t count) const {
    while (snapshots_asked < count) g_main_context_iteration(nullptr, TRUE);
  }

  std::shared_ptr<stream::Preview> preview = std::make_shared<stream::Preview>();
  size_t snapshots_asked = 0;
  std::optional<http::Server> server;
};

// It is 0 if the server has closed the connection without a reply.
int status_of(const Owned<GSocket>& socket) {
  while (g_socket_condition_check(socket.get(), G_IO_IN) == 0) {
    if (!g_main_context_iteration(nullptr, FALSE)) g_usleep(1000);
  }
  std::array<char, 13> start{};
  g_socket_receive(socket.get(), start.data(), start.size() - 1, nullptr, nullptr);
  return static_cast<int>(g_ascii_strtoll(&start[9], nullptr, 10));
}

TEST(snapshots_that_wait_keep_no_probe_out_and_outlive_their_clients) {
  const Site site;
  auto frame = plain_frame("format=NV12,width=64,height=48", "0xff808080");
  std::vector<Owned<GSocket>> clients(http::Snapshots::kMaxPending);
  for (auto& client : clients) client = site.get("/cameras/door.jpg");
  site.wait_for_snapshots(clients.size());
  ck_assert_int_eq(status_of(site.get("/cameras/door.jpg")), 503);
  ck_assert_int_eq(status_of(site.get("/healthz")), 200);
  clients.erase(clients.begin(), clients.end() - 1);
  site.preview->write({std::move(frame), nullptr}, [] { return true; });
  ck_assert_int_eq(status_of(clients.back()), 200);
}

TEST(a_snapshot_of_a_camera_that_is_removed_meanwhile_fails) {
  Site site;
  const Owned<GSocket> client = site.get("/cameras/door.jpg?view=compare");
  site.wait_for_snapshots(1);
  site.preview.reset();
  ck_assert_int_eq(status_of(client), 503);
  ck_assert_int_eq(status_of(site.get("/cameras/door.jpg")), 404);
}

TEST(the_server_stops_while_a_snapshot_waits) {
  Site site;
  const Owned<GSocket> client = site.get("/cameras/door.jpg");
  site.wait_for_snapshots(1);
  site.server.reset();
  ck_assert_int_eq(status_of(client), 0);
  ck_assert_int_eq(site.preview.use_count(), 1);
}

TEST(a_login_can_be_set_and_taken_away_while_the_server_runs) {
  Site site;
  site.server->set_login({"nvr", "pw"});
  ck_assert_int_eq(status_of(site.get("/api/cameras")), 401);
  site.server->set_login({});
  ck_assert_int_eq(status_of(site.get("/api/cameras")), 200);
}

}  // namespace
}  // namespace cudafilters::test
