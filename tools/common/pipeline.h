// Pipelines are built element by element, so that the user's text is never parsed as a launch line.
#pragma once

#include <gst/gst.h>
#include <gst/video/video-info.h>

#include <functional>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "gst/owned.h"
#include "tools/common/failure.h"

namespace cudafilters::common {

using Properties = std::initializer_list<std::pair<const char*, std::string>>;

// The system clock, which every pipeline here runs on.
GstClockTime now();

std::string media_type(const GstCaps* caps);

bool has_property(GstElement* element, const char* name);
std::string enum_nick(GstElement* element, const char* property);
// Skips properties that the element lacks, since their names differ between GStreamer's versions.
void set_properties(GstElement* element, Properties properties);

// Makes an element in the bin, which owns it. Throws Failure if it is not installed.
GstElement* add_element(GstElement* bin, const char* factory, Properties properties = {});
void append(std::vector<GstElement*>& chain, const std::vector<GstElement*>& more);
void link(const std::vector<GstElement*>& chain);
// Links a chain of new elements downstream of a pad, and starts them, while the pipeline runs.
void attach_chain(GstPad* pad, const std::vector<GstElement*>& chain);

using Probe = std::function<GstPadProbeReturn(GstPad*, GstPadProbeInfo*)>;
void add_probe(GstPad* pad, int types, Probe probe);
void add_probe(GstElement* element, const char* pad, int types, Probe probe);

// Calls the handler before the pad takes each new format of raw video.
void on_video_caps(GstElement* element, const char* pad,
                   std::function<void(const GstVideoInfo&)> handler);

// The frame, with the pad's present caps.
Owned<GstSample> sample_at(GstPad* pad, GstBuffer* frame);

// In a probe that has an event, this returns the event's caps, or null if it is not a caps event.
GstCaps* caps_in(GstPadProbeInfo* info);
// In a probe that has a caps event, this puts other caps in its place.
void replace_caps(GstPadProbeInfo* info, GstCaps* caps);

template <typename Result, typename... Arguments>
void connect(gpointer object, const char* signal, std::function<Result(Arguments...)> handler) {
  using Handler = decltype(handler);
  Result (*call)(gpointer, Arguments..., gpointer) = [](gpointer, Arguments... arguments,
                                                        gpointer data) {
    return (*static_cast<Handler*>(data))(arguments...);
  };
  g_signal_connect_data(
      object, signal, G_CALLBACK(call), new Handler(std::move(handler)),
      [](gpointer data, GClosure*) { delete static_cast<Handler*>(data); }, GConnectFlags{});
}

// The handler takes the signal's arguments, without the object.
template <typename Handler>
void on_signal(gpointer object, const char* signal, Handler handler) {
  connect(object, signal, std::function(std::move(handler)));
}

// A GstPipeline on the system clock, which stops when it is destroyed.
class Pipeline {
 public:
  Pipeline();
  ~Pipeline();
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  [[nodiscard]] GstElement* get() const { return pipeline_.get(); }
  GstElement* add(const char* factory, Properties properties = {}) const {
    return add_element(get(), factory, properties);
  }
  [[nodiscard]] GstElement* add_caps_filter(const std::string& caps) const {
    return add("capsfilter", {{"caps", caps}});
  }

  // The next bus message of these types, or null after the timeout. Others are discarded.
  [[nodiscard]] Owned<GstMessage> pop(int types, GstClockTime timeout) const;
  // Plays to the end, and throws Failure on an error.
  void run_to_eos(const std::function<void(const GError&)>& on_warning = {}) const;

  // Runs `work`, and posts any exception on the bus, as a Failure. Callbacks from GStreamer must
  // not throw.
  void guarded(const std::function<void()>& work) const;

 private:
  Owned<GstElement> pipeline_;
};

}  // namespace cudafilters::common
