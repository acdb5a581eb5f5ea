// Logins, and the repair of a camera's packets.
#include <array>
#include <random>

#include "tests/support/suite.h"
#include "tools/restream/ingest/rtsp/authenticator.h"
#include "tools/restream/ingest/rtsp/repair.h"

namespace cudafilters::test {
namespace {

namespace rtsp = restream::ingest::rtsp;

rtsp::Challenge digest(const std::string& nonce, const std::string& stale = "") {
  return {true, {{"realm", "camera"}, {"nonce", nonce}, {"stale", stale}}};
}

TEST(digest_gives_the_responses_in_section_3_9_1_of_rfc_7616) {
  for (const auto& [algorithm, response] :
       {std::pair{"MD5", "8ca523f5e9506fed4657c9700eebdbec"},
        {"SHA-256", "753927fa0e85d155564e2e272a28d1802ca10daf4496794697cf8db5856cb6c1"}}) {
    rtsp::Authenticator authenticator({"Mufasa", "Circle of Life"});
    authenticator.take_refusal({{true,
                                 {{"realm", "http-auth@example.org"},
                                  {"qop", "auth, auth-int"},
                                  {"algorithm", algorithm},
                                  {"nonce", "7ypf/xlj9XXwfDPEoM4URrv/xwf94BcCAzFZH4GiTo0v"}}}});
    const std::string header = authenticator.authorization(
        "GET", "/dir/index.html", "f2/wE4q74E6zIJEtWaHKaf5wv/H5QzzpXusqGemxURZJ");
    ck_assert_msg(header.find(response) != std::string::npos, "%s", header.c_str());
  }
}

TEST(a_login_is_sent_again_only_if_it_had_worked_or_once_if_the_nonce_was_stale) {
  rtsp::Authenticator authenticator({"admin", "secret"});
  ck_assert(authenticator.take_refusal({digest("1")}));
  ck_assert(!authenticator.take_refusal({digest("2")}));
  ck_assert(authenticator.take_refusal({digest("3", "TRUE")}));
  ck_assert(!authenticator.take_refusal({digest("4", "TRUE")}));
  authenticator.take_acceptance();
  ck_assert(authenticator.take_refusal({digest("5")}));
}

TEST(a_user_name_stays_text_in_the_header) {
  rtsp::Authenticator authenticator({"a\"\r\nX: y", "secret"});
  authenticator.take_refusal({digest("1")});
  ck_assert(
      authenticator.authorization("PLAY", "/", "").starts_with(R"(Digest username="a\"X: y",)"));
}

struct RtpHeader {
  guint16 sequence;
  guint32 timestamp, ssrc;
};

RtpHeader repaired(rtsp::RtpRepair& repair, RtpHeader header, GstClockTime arrival) {
  std::array<guint8, 16> packet{0x80, 96};
  GST_WRITE_UINT16_BE(&packet[2], header.sequence);
  GST_WRITE_UINT32_BE(&packet[4], header.timestamp);
  GST_WRITE_UINT32_BE(&packet[8], header.ssrc);
  ck_assert(repair.repair(packet, arrival));
  return {GST_READ_UINT16_BE(&packet[2]), GST_READ_UINT32_BE(&packet[4]),
          GST_READ_UINT32_BE(&packet[8])};
}

TEST(any_break_over_tcp_comes_out_as_one_stream) {
  constexpr int kTicks = 3600;
  std::mt19937 random(1);
  rtsp::RtpRepair repair({96}, 90000, /*is_in_order=*/true);
  RtpHeader sent{65000, 0xffff0000, 7};
  RtpHeader last = repaired(repair, sent, 0);
  for (int frame = 1; frame < 5000; frame++) {
    sent.sequence += random() % 10 == 0 ? random() : 1;
    sent.timestamp += random() % 10 == 0 ? random() | 0x100000 : kTicks;
    if (random() % 10 == 0) sent.ssrc = random();
    const RtpHeader next = repaired(repair, sent, 40 * GST_MSECOND * frame);
    ck_assert_uint_eq(static_cast<guint16>(next.sequence - last.sequence), 1);
    ck_assert_uint_le(next.timestamp - last.timestamp - kTicks, 1);
    ck_assert_uint_eq(next.ssrc, 7);
    last = next;
  }
}

TEST(loss_reordering_and_a_real_pause_over_udp_stay_as_they_are) {
  rtsp::RtpRepair repair({96}, 90000, /*is_in_order=*/false);
  for (const auto& [sequence, seconds] : {std::pair{10, 0}, {12, 0}, {11, 0}, {200, 5}}) {
    const RtpHeader sent{static_cast<guint16>(sequence), 90000U * seconds, 7};
    const RtpHeader next = repaired(repair, sent, seconds * GST_SECOND);
    ck_assert_uint_eq(next.sequence, sent.sequence);
    ck_assert_uint_eq(next.timestamp, sent.timestamp);
  }
  ck_assert(!repair.has_moved_time());
}

}  // namespace
}  // namespace cudafilters::test
