#include "gst/memory/allocation.h"

#include "gst/memory/host_pool.h"

GST_DEBUG_CATEGORY_EXTERN(cudafilters_debug);
#define GST_CAT_DEFAULT cudafilters_debug

namespace cudafilters {
namespace {

struct Request {
  GstCaps* caps = nullptr;
  gboolean needs_pool = FALSE;
  guint size = 0;
  guint min_buffers = 0;
  guint max_buffers = 0;
  bool video_meta = true;
  GstAllocationParams params;

  explicit Request(GstQuery* query) {
    gst_allocation_params_init(&params);
    gst_query_parse_allocation(query, &caps, &needs_pool);
    GstVideoInfo info;
    if (caps == nullptr || gst_video_info_from_caps(&info, caps) == FALSE) {
      caps = nullptr;
      return;
    }
    size = info.size;
  }
};

// Sets request.size to that of the pool's buffers, which CUDA pads.
bool configure(GstBufferPool* pool, Request& request, const PoolSource& source,
               GstBufferPool* neighbour) {
  GstStructure* config = gst_buffer_pool_get_config(pool);
  gst_buffer_pool_config_set_params(config, request.caps, request.size, request.min_buffers,
                                    request.max_buffers);
  if (request.video_meta)
    gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  if (is_cuda_memory(request.caps)) {
    source.device->choose_stream(config, neighbour);
  } else {
    GstAllocator* allocator = nullptr;
    gst_buffer_pool_config_get_allocator(config, &allocator, nullptr);
    gst_buffer_pool_config_set_allocator(config, allocator, &request.params);
  }
  if (gst_buffer_pool_set_config(pool, config) == FALSE) return false;
  config = gst_buffer_pool_get_config(pool);
  gst_buffer_pool_config_get_params(config, nullptr, &request.size, nullptr, nullptr);
  gst_structure_free(config);
  return true;
}

Owned<GstBufferPool> new_pool(Request& request, const PoolSource& source,
                              GstBufferPool* neighbour) {
  Owned<GstBufferPool> pool = is_cuda_memory(request.caps)
                                  ? source.device->new_pool()
                                  : new_host_pool(source.pinned ? source.device : nullptr);
  GST_DEBUG_OBJECT(pool.get(), "a new pool of %s memory",
                   is_cuda_memory(request.caps) ? "CUDA"
                   : source.pinned              ? "pinned"
                                                : "system");
  if (!configure(pool.get(), request, source, neighbour)) {
    throw Error("Could not set up a buffer pool. Free some memory, or use smaller frames.");
  }
  return pool;
}

}  // namespace

void propose_pool(GstQuery* query, const PoolSource& source, GstBufferPool* output_pool,
                  guint min_buffers) {
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  Request request(query);
  if (request.caps == nullptr || (is_cuda_memory(request.caps) && !source.device)) return;
  const Owned<GstBufferPool> pool =
      request.needs_pool != FALSE ? new_pool(request, source, output_pool) : nullptr;
  gst_query_add_allocation_pool(query, pool.get(), request.size, min_buffers, 0);
}

guint decide_pool(GstQuery* query, const PoolSource& source) {
  Request request(query);
  const bool cuda_memory = is_cuda_memory(request.caps);
  request.video_meta = cuda_memory || gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE,
                                                                     nullptr) != FALSE;
  if (gst_query_get_n_allocation_params(query) > 0)
    gst_query_parse_nth_allocation_param(query, 0, nullptr, &request.params);
  GstBufferPool* offered = nullptr;
  const bool has_offer = gst_query_get_n_allocation_pools(query) > 0;
  if (has_offer) {
    guint size = 0;
    gst_query_parse_nth_allocation_pool(query, 0, &offered, &size, &request.min_buffers,
                                        &request.max_buffers);
    request.size = std::max(request.size, size);
  }

  // The CUDA back end passes over downstream's pool of system memory, because a download into our
  // pinned memory is faster.
  Owned<GstBufferPool> pool(offered);
  const bool is_usable = pool && (cuda_memory ? source.device->owns(offered) : !source.pinned);
  if (!is_usable || !configure(offered, request, source, offered))
    pool = new_pool(request, source, offered);
  GST_DEBUG_OBJECT(pool.get(), "is the pool for the output; downstream offered %s",
                   pool.get() == offered ? "it"
                   : offered != nullptr  ? "one that does not suit"
                                         : "none");
  if (has_offer) {
    gst_query_set_nth_allocation_pool(query, 0, pool.get(), request.size, request.min_buffers,
                                      request.max_buffers);
  } else {
    gst_query_add_allocation_pool(query, pool.get(), request.size, 0, 0);
  }
  return request.min_buffers;
}

}  // namespace cudafilters
