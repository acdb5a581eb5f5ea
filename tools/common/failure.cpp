#include "tools/common/failure.h"

#include <cstring>

#include "gst/owned.h"

namespace cudafilters::common {
namespace {

GQuark failure_quark() { return g_quark_from_static_string("cudafilters-failure"); }

Failure::Kind tagged_kind(GstObject* source) {
  for (Owned<GstObject> object(GST_OBJECT(gst_object_ref(source))); object;
       object.reset(gst_object_get_parent(object.get()))) {
    if (gpointer kind = g_object_get_qdata(G_OBJECT(object.get()), failure_quark()))
      return static_cast<Failure::Kind>(GPOINTER_TO_INT(kind));
  }
  return Failure::Kind::kOther;
}

int flow_return_of(GstMessage* error) {
  const GstStructure* details = nullptr;
  gst_message_parse_error_details(error, &details);
  int flow = GST_FLOW_OK;
  if (details != nullptr) gst_structure_get_int(details, "flow-return", &flow);
  return flow;
}

}  // namespace

GstElement* tag_errors(GstElement* element, Failure::Kind kind) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): how GLib stores a number
  g_object_set_qdata(G_OBJECT(element), failure_quark(), GINT_TO_POINTER(kind));
  return element;
}

void post_failure(GstElement* element, const Failure& failure) {
  g_autoptr(GError) error =
      g_error_new_literal(failure_quark(), static_cast<int>(failure.kind), failure.what());
  gst_element_post_message(element, gst_message_new_error(GST_OBJECT(element), error, nullptr));
}

Failure failure_of(GstMessage* error) {
  g_autoptr(GError) parsed = nullptr;
  g_autofree char* debug = nullptr;
  gst_message_parse_error(error, &parsed, &debug);
  if (parsed->domain == failure_quark())
    return Failure(parsed->message, static_cast<Failure::Kind>(parsed->code));
  if (flow_return_of(error) == GST_FLOW_NOT_NEGOTIATED)
    return Failure("a codec does not support the stream's format", Failure::Kind::kAnyCodec);
  if (flow_return_of(error) == GST_FLOW_ERROR)
    return Failure("a codec failed", Failure::Kind::kAnyCodec);
  const Failure::Kind kind = tagged_kind(GST_MESSAGE_SRC(error));
  // NVENC gives its reason only in the last line of the debug text.
  const char* reason =
      kind == Failure::Kind::kNvenc && debug != nullptr ? std::strrchr(debug, '\n') : nullptr;
  if (reason == nullptr) return Failure(parsed->message, kind);
  return Failure(std::string(parsed->message) + " (" + (reason + 1) + ")", kind);
}

}  // namespace cudafilters::common
