#include "gst/base/errors.h"

#include "gst/memory/frame.h"

namespace cudafilters {
namespace {

template <typename Kind>
bool is(const std::exception& error) {
  return dynamic_cast<const Kind*>(&error) != nullptr;
}

}  // namespace

void ErrorReporter::report(const std::exception& error) {
  const char* cause =
      is<std::bad_alloc>(error) ? "Out of memory. Free some, or use smaller frames." : error.what();
  if (is<BadBuffer>(error)) {
    GST_ELEMENT_ERROR(element_, STREAM, FORMAT, ("%s", cause), (nullptr));
  } else if (!is_failing_.exchange(true)) {
    GST_ELEMENT_ERROR(element_, RESOURCE, FAILED, ("%s", cause), (nullptr));
  } else {
    // One cause, such as a full GPU, can fail the allocation query, the frame and EOS in turn. The
    // first message is the most specific, so later ones are only logged.
    GST_WARNING_OBJECT(element_, "%s", cause);
  }
}

void ErrorReporter::report_invalid_settings(const char* message) {
  GST_ELEMENT_ERROR(element_, RESOURCE, SETTINGS, ("%s", message), (nullptr));
}

bool is_spurious_negotiation_warning(GstMessage* message, GstPad* source_pad) {
  if (GST_MESSAGE_TYPE(message) != GST_MESSAGE_WARNING) return false;
  g_autoptr(GError) warning = nullptr;
  gst_message_parse_warning(message, &warning, nullptr);
  return g_error_matches(warning, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT) != FALSE &&
         GST_PAD_IS_FLUSHING(source_pad);
}

}  // namespace cudafilters
