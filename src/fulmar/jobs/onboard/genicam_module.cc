#include <arv.h>

#include <memory>

#include "fulmar/core/error.h"
#include "fulmar/jobs/onboard/genicam.h"

namespace fulmar {
namespace {

constexpr int kBuffers = 4;
constexpr guint64 kWaitUs = 100'000;

template <class T>
using Owned = std::unique_ptr<T, decltype(&g_object_unref)>;

// Calls an Aravis function, whose last argument takes a failure, and throws that.
template <class Function, class... Arguments>
auto call(Function function, Arguments... arguments) {
  GError* error = nullptr;
  const auto check = [&error] {
    if (error == nullptr) return;
    const std::string message = error->message;
    g_error_free(error);
    throw Error("{}", message);
  };
  if constexpr (std::is_void_v<decltype(function(arguments..., &error))>) {
    function(arguments..., &error);
    check();
  } else {
    const auto result = function(arguments..., &error);
    check();
    return result;
  }
}

}  // namespace

void fulmar_run_genicam(const GenicamOptions& options,
                        const std::function<void(const GenicamImage&)>& on_image,
                        const std::function<bool()>& goes_on) {
  if (options.name == "Fake_1") {  // Aravis's own test camera needs no search of the network.
    arv_enable_interface("Fake");
    arv_disable_interface("GigEVision");
    arv_disable_interface("USB3Vision");
  }
  const Owned<ArvCamera> camera(
      call(arv_camera_new, options.name == "first" ? nullptr : options.name.c_str()),
      g_object_unref);
  call(arv_camera_set_acquisition_mode, camera.get(), ARV_ACQUISITION_MODE_CONTINUOUS);
  call(arv_camera_set_frame_rate, camera.get(), options.frames_per_s);
  for (const std::string& feature : options.features) {
    call(arv_device_set_features_from_string, arv_camera_get_device(camera.get()), feature.c_str());
  }
  const std::string format = call(arv_camera_get_pixel_format_as_string, camera.get());
  const Owned<ArvStream> stream(call(arv_camera_create_stream, camera.get(), nullptr, nullptr),
                                g_object_unref);
  const guint payload_bytes = call(arv_camera_get_payload, camera.get());
  for (int count = 0; count < kBuffers; ++count) {
    arv_stream_push_buffer(stream.get(), arv_buffer_new_allocate(payload_bytes));
  }
  call(arv_camera_start_acquisition, camera.get());

  const double patience_s = 5 + 3 / options.frames_per_s;
  for (double silent_s = 0; goes_on();) {
    Owned<ArvBuffer> buffer(arv_stream_timeout_pop_buffer(stream.get(), kWaitUs), g_object_unref);
    if (buffer && arv_buffer_get_status(buffer.get()) == ARV_BUFFER_STATUS_SUCCESS) {
      silent_s = 0;
      GenicamImage image{.width_px = arv_buffer_get_image_width(buffer.get()),
                         .height_px = arv_buffer_get_image_height(buffer.get()),
                         .format = format,
                         .received = 1e-9 * arv_buffer_get_system_timestamp(buffer.get())};
      arv_buffer_get_image_padding(buffer.get(), &image.row_padding_bytes, nullptr);
      std::size_t size = 0;
      const void* data = arv_buffer_get_image_data(buffer.get(), &size);
      image.bytes = {static_cast<const char*>(data), size};
      on_image(image);
    } else if (silent_s += 1e-6 * kWaitUs; silent_s > patience_s) {
      throw Error("no whole frame has come for {:.0f} s", patience_s);
    }
    if (buffer) arv_stream_push_buffer(stream.get(), buffer.release());
  }
  call(arv_camera_stop_acquisition, camera.get());
}

}  // namespace fulmar
