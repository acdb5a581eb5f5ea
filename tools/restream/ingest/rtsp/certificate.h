// Decides whether a camera's TLS certificate is accepted.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "tools/common/pipeline.h"

namespace cudafilters::restream::ingest::rtsp {

struct Pin;

// With a fingerprint, only that certificate is accepted. Without one, any that the system trusts
// is.
class CertificateCheck {
 public:
  // The rtspsrc is the pipeline's only one.
  CertificateCheck(const common::Pipeline& pipeline, GstElement* rtspsrc,
                   const std::string& fingerprint);

  // It is empty unless the latest certificate was refused.
  [[nodiscard]] std::optional<common::Failure> refusal() const;

 private:
  std::shared_ptr<Pin> pin_;
};

}  // namespace cudafilters::restream::ingest::rtsp
