#pragma once

#include "fulmar/imaging/background.h"
#include "fulmar/jobs/frame_pipeline.h"
#include "fulmar/sim/scene.h"
#include "fulmar/sim/simulated_vehicle.h"

namespace fulmar {

// A camera for the simulated vehicle whose counts come from pixels: it draws the organisms in front
// of it among detritus and bubbles, and runs the real imaging and classifier on the picture. To be
// quick it takes one small frame a second, whose light path is long enough to hold `volume_l`.
class RenderedCamera {
 public:
  // Throws Error if the model knows none of the ocean's classes.
  RenderedCamera(const Path& model, std::uint64_t seed, double volume_l);

  [[nodiscard]] CameraSample take(const BenchmarkOcean& ocean, const SimulatedVehicle& vehicle);

  [[nodiscard]] const FrameAnalyser& analyser() const { return analyser_; }
  [[nodiscard]] AnalysedFrame& latest() { return latest_; }

 private:
  double volume_l_;
  Scene scene_;
  FrameAnalyser analyser_;
  LiveBackground background_{{}, false};
  std::vector<int> ocean_class_;  // For each of the model's, or -1.
  std::int64_t frames_ = 0;
  AnalysedFrame latest_;
};

}  // namespace fulmar
