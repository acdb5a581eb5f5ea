// Decides whether a camera's TLS certificate is accepted.
#pragma once

#include <gst/gst.h>

#include <memory>
#include <optional>

#include "tools/common/failure.h"
#include "tools/restream/config/config.h"

namespace cudafilters::restream::ingest::rtsp {

// With a fingerprint, only that certificate is accepted. Without one, any that the system trusts
// is.
class CertificateCheck {
 public:
  CertificateCheck(GstElement* rtspsrc, const config::SourceSettings& camera);
  CertificateCheck(const CertificateCheck&) = delete;
  CertificateCheck& operator=(const CertificateCheck&) = delete;
  ~CertificateCheck();

  // It is empty unless the latest certificate was refused.
  [[nodiscard]] std::optional<common::Failure> refusal() const;

 private:
  struct Pin;

  void check_trusted_certificates_too();

  std::shared_ptr<Pin> pin_;
  gulong hook_ = 0;
};

}  // namespace cudafilters::restream::ingest::rtsp
