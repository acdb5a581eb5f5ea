// An application that hands the elements its own CUDA context and device frames, changes sigma
// while playing, and reads detections.
//
//   device-frames WIDTH HEIGHT < frames.nv12
#include <gst/app/app.h>
#include <gst/cuda/gstcudabufferpool.h>
#include <gst/cuda/gstcudautils.h>

#include <iostream>
#include <memory>
#include <stdexcept>
#include <vector>

namespace {

constexpr const char* kPipeline =
    "appsrc name=source format=time ! cudabm3d name=denoiser ! cudahog model=people"
    " ! video/x-raw(memory:CUDAMemory) ! appsink name=sink sync=false";

void require(bool condition, const char* problem) {
  if (!condition) throw std::runtime_error(problem);
}

// The pool is the one way to get CUDAMemory that every GStreamer from 1.22 on has.
GstBufferPool* new_pool(GstCudaContext* context, GstCaps* caps, const GstVideoInfo& info) {
  GstBufferPool* pool = gst_cuda_buffer_pool_new(context);
  GstStructure* config = gst_buffer_pool_get_config(pool);
  gst_buffer_pool_config_set_params(config, caps, info.size, 0, 0);
  gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  gst_buffer_pool_set_config(pool, config);
  gst_buffer_pool_set_active(pool, TRUE);
  return pool;
}

// The copy stands in for the application's own kernels, which would get a device address and a
// pitch.
void fill(GstBuffer* buffer, GstCudaContext* context, const GstVideoInfo& info,
          const char* pixels) {
  GstVideoFrame frame;
  const auto on_device = static_cast<GstMapFlags>(GST_MAP_WRITE | GST_MAP_CUDA);
  require(gst_video_frame_map(&frame, &info, buffer, on_device) != FALSE, "cannot map a frame");
  gst_cuda_context_push(context);
  bool is_copied = true;
  for (int plane = 0; plane < 2; plane++) {
    CUDA_MEMCPY2D copy{};  // NOLINT(bugprone-invalid-enum-default-initialization)
    copy.srcMemoryType = CU_MEMORYTYPE_HOST;
    copy.srcHost = pixels + static_cast<size_t>(plane) * info.width * info.height;
    copy.srcPitch = copy.WidthInBytes = info.width;
    copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.dstDevice = reinterpret_cast<CUdeviceptr>(frame.data[plane]);
    copy.dstPitch = frame.info.stride[plane];
    copy.Height = info.height >> plane;
    is_copied = is_copied && CuMemcpy2DAsync(&copy, nullptr) == CUDA_SUCCESS;
  }
  // A frame must be complete when it is pushed.
  is_copied = is_copied && CuStreamSynchronize(nullptr) == CUDA_SUCCESS;
  gst_cuda_context_pop(nullptr);
  gst_video_frame_unmap(&frame);
  require(is_copied, "cannot copy a frame to the GPU");
}

GstSample* wait_for_result(GstElement* pipeline, GstElement* sink) {
  for (;;) {
    if (GstSample* sample = gst_app_sink_try_pull_sample(GST_APP_SINK(sink), GST_SECOND / 10))
      return sample;
    g_autoptr(GstMessage) message =
        gst_bus_pop_filtered(GST_ELEMENT_BUS(pipeline), GST_MESSAGE_ERROR);
    if (message == nullptr) continue;
    g_autoptr(GError) error = nullptr;
    gst_message_parse_error(message, &error, nullptr);
    throw std::runtime_error(error->message);
  }
}

void print_detections(GstBuffer* buffer) {
  gpointer position = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta_filtered(
             buffer, &position, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)) {
    auto* box = reinterpret_cast<GstVideoRegionOfInterestMeta*>(meta);
    double score = 0;
    gst_structure_get_double(gst_video_region_of_interest_meta_get_param(box, "detection"), "score",
                             &score);
    std::cout << "  " << g_quark_to_string(box->roi_type) << ' ' << box->w << 'x' << box->h
              << " at " << box->x << ',' << box->y << " score " << score << '\n';
  }
}

void process(GstElement* pipeline, GstCudaContext* context, const GstVideoInfo& info) {
  g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(pipeline), "source");
  g_autoptr(GstElement) denoiser = gst_bin_get_by_name(GST_BIN(pipeline), "denoiser");
  g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
  g_autoptr(GstCaps) caps = gst_video_info_to_caps(&info);
  gst_caps_set_features_simple(caps, gst_caps_features_from_string("memory:CUDAMemory"));
  gst_app_src_set_caps(GST_APP_SRC(source), caps);
  g_autoptr(GstBufferPool) pool = new_pool(context, caps, info);

  // Before it starts, so that the elements make no context of their own.
  g_autoptr(GstContext) shared = gst_context_new_cuda_context(context);
  gst_element_set_context(pipeline, shared);
  gst_element_set_state(pipeline, GST_STATE_PLAYING);

  std::vector<char> pixels(static_cast<size_t>(info.width) * info.height * 3 / 2);
  for (int number = 0; std::cin.read(pixels.data(), std::ssize(pixels)); number++) {
    g_object_set(denoiser, "sigma", 2.0 + number % 10, nullptr);
    g_autoptr(GstBuffer) buffer = nullptr;
    require(gst_buffer_pool_acquire_buffer(pool, &buffer, nullptr) == GST_FLOW_OK, "no GPU memory");
    fill(buffer, context, info, pixels.data());
    gst_app_src_push_buffer(GST_APP_SRC(source), gst_buffer_ref(buffer));

    g_autoptr(GstSample) result = wait_for_result(pipeline, sink);
    double sigma = 0;
    g_object_get(denoiser, "measured-sigma", &sigma, nullptr);
    std::cout << "frame " << number << ", sigma " << sigma << '\n';
    print_detections(gst_sample_get_buffer(result));
  }
  gst_buffer_pool_set_active(pool, FALSE);
}

void run(CUcontext own_context, CUdevice device, const GstVideoInfo& info) {
  g_autoptr(GstObject) context = GST_OBJECT(gst_cuda_context_new_wrapped(own_context, device));
  require(context != nullptr, "GStreamer cannot use the CUDA context");
  g_autoptr(GError) error = nullptr;
  const std::unique_ptr<GstElement, void (*)(GstElement*)> pipeline(
      gst_parse_launch(kPipeline, &error), [](GstElement* finished) {
        gst_element_set_state(finished, GST_STATE_NULL);
        gst_object_unref(finished);
      });
  require(error == nullptr, "the elements were not found: set GST_PLUGIN_PATH");
  process(pipeline.get(), GST_CUDA_CONTEXT(context), info);
}

// 0 if the text is not a number.
int side_from(const char* text) {
  guint64 side = 0;
  g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT, &side, nullptr);
  return static_cast<int>(side);
}

}  // namespace

int main(int argc, char** argv) try {
  gst_init(&argc, &argv);
  const int width = argc == 3 ? side_from(argv[1]) : 0;
  const int height = argc == 3 ? side_from(argv[2]) : 0;
  require(width > 0 && height > 0 && width % 2 == 0 && height % 2 == 0,
          "usage: device-frames WIDTH HEIGHT < frames.nv12, with even sides");
  GstVideoInfo info;
  gst_video_info_set_format(&info, GST_VIDEO_FORMAT_NV12, width, height);

  // Without a driver, any other call into libgstcuda aborts. CuInit and the like wrap the driver's
  // cuInit.
  require(gst_cuda_load_library() != FALSE && CuInit(0) == CUDA_SUCCESS, "no NVIDIA GPU was found");
  gst_cuda_memory_init_once();
  CUdevice device = 0;
  CUcontext context = nullptr;
  require(
      CuDeviceGet(&device, 0) == CUDA_SUCCESS && CuCtxCreate(&context, 0, device) == CUDA_SUCCESS,
      "cannot create a CUDA context");
  run(context, device, info);
  CuCtxDestroy(context);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
