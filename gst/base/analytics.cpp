#include "gst/base/analytics.h"

#include "gst/optional_symbols.h"

namespace cudafilters::analytics {
namespace {

// The layout of GstAnalyticsMtd, which refers to one entry of a relation meta.
struct Entry {
  guint id;
  GstMeta* meta;
};

constexpr int kRelatesTo = 1 << 3;  // GST_ANALYTICS_REL_TYPE_RELATE_TO

class Library {
  void* handle_ = find_library("libgstanalytics-1.0.so.0");
  bool is_whole_ = handle_ != nullptr;

  template <typename Function>
  Function* find(const char* name) {
    Function* symbol = handle_ != nullptr ? find_function<Function>(handle_, name) : nullptr;
    is_whole_ = is_whole_ && symbol != nullptr;
    return symbol;
  }

 public:
  // Null if GStreamer has no such library.
  static const Library* get() {
    static const Library library;
    return library.is_whole_ ? &library : nullptr;
  }

  template <typename Function>
  using Symbol = Function* const;

  Symbol<GType()> api_type = find<GType()>("gst_analytics_relation_meta_api_get_type");
  Symbol<guintptr()> object_type = find<guintptr()>("gst_analytics_od_mtd_get_mtd_type");

  using AddMeta = GstMeta*(GstBuffer*);
  Symbol<AddMeta> add_meta = find<AddMeta>("gst_buffer_add_analytics_relation_meta");
  using AddObject = gboolean(GstMeta*, GQuark, gint, gint, gint, gint, gfloat, Entry*);
  Symbol<AddObject> add_object = find<AddObject>("gst_analytics_relation_meta_add_od_mtd");
  using AddTrack = gboolean(GstMeta*, guint64, GstClockTime, Entry*);
  Symbol<AddTrack> add_track = find<AddTrack>("gst_analytics_relation_meta_add_tracking_mtd");
  using SeeTrack = gboolean(Entry*, GstClockTime);
  Symbol<SeeTrack> see_track = find<SeeTrack>("gst_analytics_tracking_mtd_update_last_seen");
  using Relate = gboolean(GstMeta*, int, guint, guint);
  Symbol<Relate> relate = find<Relate>("gst_analytics_relation_meta_set_relation");

  using Iterate = gboolean(GstMeta*, gpointer*, guintptr, Entry*);
  Symbol<Iterate> iterate = find<Iterate>("gst_analytics_relation_meta_iterate");
  using GetLocation = gboolean(Entry*, gint*, gint*, gint*, gint*, gfloat*);
  Symbol<GetLocation> get_location = find<GetLocation>("gst_analytics_od_mtd_get_location");
  Symbol<GQuark(Entry*)> get_type = find<GQuark(Entry*)>("gst_analytics_od_mtd_get_obj_type");
};

Entry add_entry(const Library& library, GstBuffer* buffer, const Object& object) {
  GstMeta* meta = gst_buffer_get_meta(buffer, library.api_type());
  Entry entry{};
  library.add_object(meta != nullptr ? meta : library.add_meta(buffer), object.type, object.x,
                     object.y, object.width, object.height, object.confidence, &entry);
  return entry;
}

}  // namespace

void add_object(GstBuffer* buffer, const Object& object) {
  if (const Library* library = Library::get()) add_entry(*library, buffer, object);
}

void add_tracked_object(GstBuffer* buffer, const Object& object, guint64 id,
                        GstClockTime first_seen) {
  const Library* library = Library::get();
  if (library == nullptr) return;
  const Entry entry = add_entry(*library, buffer, object);
  Entry track{};
  if (entry.meta == nullptr || library->add_track(entry.meta, id, first_seen, &track) == FALSE)
    return;
  library->see_track(&track, GST_BUFFER_PTS(buffer));
  library->relate(entry.meta, kRelatesTo, entry.id, track.id);
}

void for_each_object(GstBuffer* buffer, const std::function<void(const Object&)>& visit) {
  const Library* library = Library::get();
  if (library == nullptr) return;
  gpointer metas = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta_filtered(buffer, &metas, library->api_type())) {
    gpointer entries = nullptr;
    for (Entry entry{};
         library->iterate(meta, &entries, library->object_type(), &entry) != FALSE;) {
      Object object{};
      object.type = library->get_type(&entry);
      library->get_location(&entry, &object.x, &object.y, &object.width, &object.height,
                            &object.confidence);
      visit(object);
    }
  }
}

}  // namespace cudafilters::analytics
