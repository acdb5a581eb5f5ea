// Stands in for NPP where the toolkit has none.
#include "tests/bench/peers.h"

namespace cudafilters::test::peers {

std::vector<Peer> npp_blurs(const Image& /*shape*/, const std::vector<float>& /*taps*/) {
  return {};
}

Call npp_hog(const Image& /*shape*/) { throw Error("the toolkit had no NPP when this was built"); }

}  // namespace cudafilters::test::peers
