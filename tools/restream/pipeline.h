// Pipelines built element by element, so that no text of the user's is ever parsed as one.
#pragma once

#include <gst/gst.h>

#include <functional>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "tools/restream/failure.h"
#include "gst/owned.h"

namespace cudafilters::restream {

using Properties = std::initializer_list<std::pair<const char*, std::string>>;

// The system clock, which every pipeline here runs on.
GstClockTime now();

// Those that the element lacks are left out, since they differ between GStreamer's versions.
void set_properties(GstElement* element, Properties properties);

// Makes an element in the bin, which owns it. Throws Failure if it is not installed.
GstElement* add_element(GstElement* bin, const char* factory, Properties properties = {});
void link(const std::vector<GstElement*>& chain);
// Puts a chain of new elements behind a pad, while the pipeline runs.
void start_behind(GstPad* pad, const std::vector<GstElement*>& chain);

using Probe = std::function<GstPadProbeReturn(GstPad*, GstPadProbeInfo*)>;
void add_probe(GstPad* pad, int types, Probe probe);
void add_probe(GstElement* element, const char* pad, int types, Probe probe);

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

// Stops when it is destroyed.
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

  // Messages of other types are discarded. Null after the timeout.
  [[nodiscard]] Owned<GstMessage> pop(int types, GstClockTime timeout) const;
  // Plays to the end, and throws Failure on an error.
  void play_through() const;

  // For callbacks, which must not throw: a Failure is posted on the bus instead.
  void guarded(const std::function<void()>& work) const;

 private:
  Owned<GstElement> pipeline_;
};

}  // namespace cudafilters::restream
