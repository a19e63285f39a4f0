#pragma once

#include <string>
#include <vector>

#include "fulmar/mapping/kernel.h"
#include "fulmar/mapping/water_cells.h"

namespace fulmar {

struct Measurement;

enum class Quantity : std::uint8_t {
  kCounts,    // The field is the natural logarithm of organisms per litre.
  kReadings,  // The field is a sensor's value. Its prior mean is the average profile in depth.
};

// A three-dimensional, time-varying Gaussian process for each channel: a class, or a sensor.
//
// Samples gather in cells that drift with the water. Each cell's count becomes a Gaussian site by
// expectation propagation, against what its neighbours say. A question is answered exactly from the
// few dozen sites that are most correlated with it. So the work of an update depends on the samples
// that it brings, not on the size of the area or the length of the mission.
//
//   map.add(sample, currents);  // Many times, and then:
//   map.drift_to(time, currents);
//   map.fit(channel);
//   const Gaussian log_per_l = map.at(channel, position, depth_m);
//
// To forecast, copy the map and let the copy drift on.
class DriftingMap {
 public:
  // `origin` is that of the local plane, for the height of the sun.
  DriftingMap(Quantity quantity, std::vector<std::string> channels, GeoPoint origin,
              const MapOptions& options = {});

  void add(MapSample sample, const CurrentEstimator& currents);
  void drift_to(UnixTime time, const CurrentEstimator& currents);

  // Takes in what was added since the last call. It learns the kernel anew whenever the cells have
  // grown by a good part. A channel that is never fitted costs nothing but its counts.
  void fit(int channel);
  // The same, but goes on until kernel and sites have settled.
  void fit_fully(int channel);

  // At `time()`, as of the last `fit`.
  [[nodiscard]] Gaussian at(int channel, LocalPoint position, double depth_m) const;

  [[nodiscard]] UnixTime time() const { return time_; }
  [[nodiscard]] double daylight() const { return daylight_; }
  [[nodiscard]] double daylight_at(UnixTime time) const;
  [[nodiscard]] const std::vector<std::string>& channels() const { return names_; }
  [[nodiscard]] const WaterCells& cells() const { return cells_; }
  [[nodiscard]] std::int64_t dropped_cells() const { return dropped_cells_; }
  [[nodiscard]] const Kernel& kernel(int channel) const { return fits_[channel].kernel; }
  [[nodiscard]] Kernel expected_kernel() const;  // Before any learning.
  [[nodiscard]] const std::vector<Site>& sites(int channel) const { return fits_[channel].sites; }

  // For those who look closer. Depths here are those of the night: a class with a known migration
  // is `descent_m` deeper now.
  [[nodiscard]] double migration_m(int channel) const { return fits_[channel].migration_m; }
  [[nodiscard]] double descent_m(int channel) const { return migration_m(channel) * daylight_; }
  [[nodiscard]] FieldPoint point_of(int channel, int cell) const;
  [[nodiscard]] Gaussian at(int channel, const FieldPoint& point) const;
  [[nodiscard]] std::vector<Measurement> nearest(int channel, const FieldPoint& point, int count,
                                                 int left_out = -1) const;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(cells_, fits_, time_, daylight_, dropped_cells_);
  }

 private:
  struct Fit {
    double migration_m = 0;
    Kernel kernel;
    std::vector<Site> sites;
    int first_changed = 0;    // No cell before this has changed since the last fit,
    int first_unsettled = 0;  // nor before this one since the fit before.
    int next_to_review = 0;
    double cells_when_learnt = 0;  // Counting the dropped ones.
    std::vector<double> profile;   // Of readings: the mean at even steps of depth.
    double profile_top_m = 0;
    double profile_step_m = 1;
    double unit = 1;  // Of readings: their spread around the profile, which the kernel counts in.

    template <class Archive>
    void serialize(Archive& archive) {
      archive(kernel, sites, first_changed, first_unsettled, next_to_review, cells_when_learnt,
              profile, profile_top_m, profile_step_m, unit);
    }
  };

  void update_site(int channel, int cell);
  void update_readings(int channel);
  void start_afresh(int channel);
  void learn(int channel);
  [[nodiscard]] double profile_at(int channel, double depth_m) const;

  Quantity quantity_;
  std::vector<std::string> names_;
  GeoPoint origin_;
  MapOptions options_;
  WaterCells cells_;
  std::vector<Fit> fits_;
  UnixTime time_ = 0;
  double daylight_ = 0;
  std::int64_t dropped_cells_ = 0;
};

// Reads "NAME" or "NAME=NUMBER" for each entry, and gives a number for each class: 0 if it is not
// named, 1 if it has no number. Throws UsageError, naming `setting` and listing the classes.
[[nodiscard]] std::vector<double> numbers_by_class(const std::vector<std::string>& entries,
                                                   const std::vector<std::string>& classes,
                                                   std::string_view setting);

}  // namespace fulmar
