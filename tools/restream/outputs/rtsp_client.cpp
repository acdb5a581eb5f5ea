#include "tools/restream/outputs/rtsp_client.h"

#include <memory>

namespace cudafilters::restream::outputs {
namespace {

// The key under which a client holds its thread's main context.
constexpr const char* kMainContext = "cudafilters-main-context";

struct ClientThreadPool {
  GstRTSPThreadPool parent;
};

struct ClientThreadPoolClass {
  GstRTSPThreadPoolClass parent_class;
};

G_DEFINE_TYPE(ClientThreadPool, client_thread_pool, GST_TYPE_RTSP_THREAD_POOL)

void remember_context(GstRTSPThreadPool* /*pool*/, GstRTSPThread* thread, GstRTSPContext* request) {
  if (thread->type != GST_RTSP_THREAD_TYPE_CLIENT) return;
  g_object_set_data_full(
      G_OBJECT(request->client), kMainContext, g_main_context_ref(thread->context),
      [](gpointer context) { g_main_context_unref(static_cast<GMainContext*>(context)); });
}

void client_thread_pool_class_init(ClientThreadPoolClass* klass) {
  klass->parent_class.configure_thread = remember_context;
}

void client_thread_pool_init(ClientThreadPool* /*self*/) {}

// A client owns its main context, so a source in that context must not own the client.
class WeakClient {
 public:
  explicit WeakClient(GstRTSPClient* client) { g_weak_ref_init(&reference_, client); }
  ~WeakClient() { g_weak_ref_clear(&reference_); }
  WeakClient(const WeakClient&) = delete;
  WeakClient& operator=(const WeakClient&) = delete;

  Owned<GstRTSPClient> lock() {
    return Owned<GstRTSPClient>(static_cast<GstRTSPClient*>(g_weak_ref_get(&reference_)));
  }

 private:
  GWeakRef reference_{};
};

gboolean close_client(gpointer weak_client) {
  const Owned<GstRTSPClient> client = static_cast<WeakClient*>(weak_client)->lock();
  if (!client) return G_SOURCE_REMOVE;
  const Owned<GstRTSPSessionPool> pool(gst_rtsp_client_get_session_pool(client.get()));
  GList* sessions = gst_rtsp_client_session_filter(client.get(), nullptr, nullptr);
  gst_rtsp_client_close(client.get());
  // Closing only empties the sessions, and a client that reconnects would try to resume them.
  for (GList* item = sessions; item != nullptr; item = item->next)
    gst_rtsp_session_pool_remove(pool.get(), GST_RTSP_SESSION(item->data));
  g_list_free_full(sessions, g_object_unref);
  return G_SOURCE_REMOVE;
}

}  // namespace

Owned<GstRTSPThreadPool> make_client_thread_pool() {
  return Owned<GstRTSPThreadPool>(GST_RTSP_THREAD_POOL(
      g_object_new(client_thread_pool_get_type(), "max-threads", -1, nullptr)));
}

std::function<void()> disconnector_of(GstRTSPClient* client) {
  return [weak_client = std::make_shared<WeakClient>(client)] {
    const Owned<GstRTSPClient> alive = weak_client->lock();
    if (!alive) return;
    g_autoptr(GSource) source = g_timeout_source_new(0);
    g_source_set_callback(source, close_client, new WeakClient(alive.get()),
                          [](gpointer data) { delete static_cast<WeakClient*>(data); });
    g_source_attach(
        source, static_cast<GMainContext*>(g_object_get_data(G_OBJECT(alive.get()), kMainContext)));
  };
}

}  // namespace cudafilters::restream::outputs
