#include "fulmar/mapping/drifting_map.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "fulmar/core/error.h"
#include "fulmar/core/text.h"
#include "fulmar/mapping/count_site.h"
#include "fulmar/mapping/learn_kernel.h"
#include "fulmar/ocean/sun.h"

namespace fulmar {
namespace {

constexpr int kNeighboursOfSite = 24;
constexpr int kNeighboursOfAnswer = 48;
constexpr int kReviewedEachFit = 8;  // Old sites, so that they keep up with the kernel.
constexpr double kReachInScales = 2.7;
constexpr double kPriorNeighbours = 2;  // The kernel's own sd weighs as much as this many.
constexpr double kLastingError = 0.5;   // The share of the current's sd that does not average out.
constexpr double kLongestStandstillS =
    300;  // While samples come, the map drifts at least this often.
// The errors of a patchy field are mostly small and now and then large, so a normal curve of the
// same variance has too wide a 90% interval. This is the ratio for Student's t with 4 degrees of
// freedom.
constexpr double kHeavyTails = 0.916;
constexpr double kGrowthBeforeLearning = 0.3;
constexpr float kReadingPrecision = 1e4;  // The nugget carries a sensor's noise.

// The sd of the current over the sampled water.
double current_sd_m_s(const WaterCells& cells, const CurrentEstimator& currents, UnixTime time) {
  constexpr int probes = 8;
  double variance = 0;
  for (int probe = 0; probe < probes; ++probe) {
    const WaterCell& cell = cells.all()[(2 * probe + 1) * cells.size() / (2 * probes)];
    variance += squared(currents.at(cell.position, cell.depth_m, time).sd_m_s) / probes;
  }
  return std::sqrt(variance);
}

// Patchy water is calm in most places and wild in a few. So, as in a Student-t process, the sd is
// drawn towards that of the field around the point.
Kernel with_local_sd(Kernel kernel, std::span<const Measurement> near) {
  double sum = 0;
  for (const Measurement& each : near) sum += squared(each.site.fitted - kernel.mean);

  kernel.sd = std::min(std::sqrt((kPriorNeighbours * squared(kernel.sd) + sum) /
                                 (kPriorNeighbours + std::ssize(near))),
                       1.5 * kernel.sd);
  return kernel;
}

}  // namespace

DriftingMap::DriftingMap(Quantity quantity, std::vector<std::string> channels, GeoPoint origin,
                         const MapOptions& options)
    : quantity_(quantity),
      names_(std::move(channels)),
      origin_(origin),
      options_(options),
      cells_(static_cast<int>(names_.size()), options),
      fits_(names_.size(), {.kernel = expected_kernel()}) {
  if (quantity != Quantity::kCounts) return;
  const std::vector<double> migrations = numbers_by_class(options.migrations, names_, "migration");
  for (std::size_t channel = 0; channel < fits_.size(); ++channel) {
    fits_[channel].migration_m = migrations[channel];
  }
}

// Cells are chosen to suit the patches, so the scales expected at first follow from theirs.
Kernel DriftingMap::expected_kernel() const {
  Kernel kernel{.horizontal_m = 6 * options_.cell_size_m,
                .vertical_m = 3 * options_.cell_height_m,

                .diffusivity_m2_s = options_.diffusivity_m2_s,
                .memory_s = options_.memory_hours * 3600};
  if (quantity_ == Quantity::kReadings) {
    kernel.sd = 1;
    kernel.horizontal_m *= 2;
    kernel.twilight_m = 0.1;
  }
  return kernel;
}

void DriftingMap::add(MapSample sample, const CurrentEstimator& currents) {
  if (cells_.size() == 0 || sample.time - time_ > kLongestStandstillS)
    drift_to(sample.time, currents);
  const Velocity current = currents.velocity_at(sample.position, sample.depth_m, sample.time);
  sample.position = sample.position + current * (time_ - sample.time);
  const int cell = cells_.add(sample, daylight_at(sample.time));
  for (Fit& fit : fits_) fit.first_changed = std::min(fit.first_changed, cell);
}

void DriftingMap::drift_to(UnixTime time, const CurrentEstimator& currents) {
  const int dropped = cells_.drop_oldest();
  dropped_cells_ += dropped;
  cells_.drift(currents, time_, time);
  const double sd_m_s =
      cells_.size() > 0 ? current_sd_m_s(cells_, currents, (time_ + time) / 2) : 0;
  for (Fit& fit : fits_) {
    fit.kernel.current_sd_m_s = sd_m_s * kLastingError;
    fit.sites.erase(fit.sites.begin(),
                    fit.sites.begin() + std::min<std::ptrdiff_t>(dropped, std::ssize(fit.sites)));
    for (int* index : {&fit.first_changed, &fit.first_unsettled, &fit.next_to_review}) {
      *index = std::max(0, *index - dropped);
    }
  }
  time_ = time;
  daylight_ = daylight_at(time);
}

double DriftingMap::daylight_at(UnixTime time) const { return fulmar::daylight(origin_, time); }

FieldPoint DriftingMap::point_of(int channel, int cell) const {
  const WaterCell& water = cells_.all()[cell];
  return {water.position, water.depth_m - fits_[channel].migration_m * water.daylight, water.time,
          water.daylight};
}

std::vector<Measurement> DriftingMap::nearest(int channel, const FieldPoint& point, int count,
                                              int left_out) const {
  const Kernel& kernel = fits_[channel].kernel;
  const std::vector<Site>& sites = fits_[channel].sites;
  const double per_m2 = 1 / squared(kernel.horizontal_m);
  const double per_depth_m2 = 1 / squared(kernel.vertical_m);
  std::vector<std::pair<float, int>> ranked;
  const std::vector<int> candidates =
      cells_.around(point.position, kReachInScales * kernel.horizontal_m, 6 * count);
  ranked.reserve(candidates.size());
  for (const int cell : candidates) {
    if (cell == left_out || cell >= std::ssize(sites) || sites[cell].precision == 0) continue;
    // About -2 log(correlation), without the cost of a logarithm.
    const FieldPoint other = point_of(channel, cell);
    const double depth_blur =
        squared(kernel.twilight_m * (other.daylight - point.daylight)) * per_depth_m2;
    double remoteness =
        (squared(other.depth_m - point.depth_m) * per_depth_m2 + 2 * depth_blur) / (1 + depth_blur);
    if (remoteness > squared(kReachInScales)) continue;
    const LocalPoint apart = other.position - point.position;
    const double blur = kernel.displacement_variance_m2(other.time - point.time) * per_m2;
    remoteness +=
        (dot(apart, apart) * per_m2 + 2 * blur * (1 + 0.5 * blur) / (1 + 0.15 * blur)) / (1 + blur);
    if (remoteness < squared(kReachInScales)) ranked.emplace_back(remoteness, cell);
  }
  if (std::ssize(ranked) > count) {
    std::ranges::nth_element(ranked, ranked.begin() + count);
    ranked.resize(count);
  }
  std::vector<Measurement> measurements;
  measurements.reserve(ranked.size());
  for (const auto& [remoteness, cell] : ranked) {
    measurements.push_back({point_of(channel, cell), sites[cell]});
  }
  return measurements;
}

Gaussian DriftingMap::at(int channel, const FieldPoint& point) const {
  const std::vector<Measurement> near = nearest(channel, point, kNeighboursOfAnswer);
  return LocalProcess(with_local_sd(kernel(channel), near), near).at(point);
}

Gaussian DriftingMap::at(int channel, LocalPoint position, double depth_m) const {
  const Gaussian field = at(channel, {position, depth_m - descent_m(channel), time_, daylight_});
  const double unit = fits_[channel].unit;
  const double tails = quantity_ == Quantity::kCounts ? kHeavyTails : 1;
  return {profile_at(channel, depth_m) + unit * field.mean,
          squared(unit * tails) * (field.variance + squared(kernel(channel).nugget))};
}

void DriftingMap::update_site(int channel, int cell) {
  const FieldPoint point = point_of(channel, cell);
  Gaussian prior =
      LocalProcess(kernel(channel), nearest(channel, point, kNeighboursOfSite, cell)).at(point);
  prior.variance += squared(kernel(channel).nugget);
  const WaterCell& water = cells_.all()[cell];
  const double share = water.effective_share();
  const double count = cells_.amount(cell, channel);
  const double strays_per_other =
      options_.confusion / options_.recall / std::max<double>(1, std::ssize(names_) - 1);
  fits_[channel].sites[cell] =
      count_site({share * count, share * water.volume_l * options_.recall,
                  share * std::max(0.0, water.total - count) * strays_per_other, water.at_least},
                 prior);
}

double DriftingMap::profile_at(int channel, double depth_m) const {
  const Fit& fit = fits_[channel];
  if (fit.profile.empty()) return 0;
  const double level = std::clamp<double>((depth_m - fit.profile_top_m) / fit.profile_step_m, 0,
                                          std::ssize(fit.profile) - 1);
  return std::lerp(fit.profile[static_cast<std::size_t>(level)],
                   fit.profile[static_cast<std::size_t>(std::ceil(level))],
                   level - std::floor(level));
}

void DriftingMap::update_readings(int channel) {
  Fit& fit = fits_[channel];
  const std::vector<WaterCell>& cells = cells_.all();
  const auto value = [&](int cell) { return cells_.amount(cell, channel) / cells[cell].volume_l; };
  const auto [top, bottom] = std::ranges::minmax(cells, {}, &WaterCell::depth_m);
  fit.profile_top_m = top.depth_m;
  fit.profile_step_m = std::max(options_.cell_height_m, (bottom.depth_m - top.depth_m) / 500);
  const auto level_of = [&](double depth_m) {
    return std::lround((depth_m - top.depth_m) / fit.profile_step_m);
  };
  fit.profile.assign(level_of(bottom.depth_m) + 1, 0);
  std::vector<int> counts(fit.profile.size());
  for (int cell = 0; cell < cells_.size(); ++cell) {
    fit.profile[level_of(cells[cell].depth_m)] += value(cell);
    ++counts[level_of(cells[cell].depth_m)];
  }
  for (std::size_t level = 0; level < counts.size(); ++level) {
    fit.profile[level] =
        counts[level] > 0 ? fit.profile[level] / counts[level] : fit.profile[level - 1];
  }
  const auto anomaly = [&](int cell) {
    return value(cell) - profile_at(channel, cells[cell].depth_m);
  };
  double variance = 1e-12;
  for (int cell = 0; cell < cells_.size(); ++cell)
    variance += squared(anomaly(cell)) / cells_.size();
  fit.unit = std::sqrt(variance);
  for (int cell = 0; cell < cells_.size(); ++cell) {
    const auto scaled = static_cast<float>(anomaly(cell) / fit.unit);
    fit.sites[cell] = {scaled, kReadingPrecision, scaled};
  }
}

// Sites are linearised around the prior mean, so that has to be about right before the first one.
void DriftingMap::start_afresh(int channel) {
  double count = 0.5;
  double volume_l = 0;
  for (int cell = 0; cell < cells_.size(); ++cell) {
    count += cells_.amount(cell, channel);
    volume_l += cells_.all()[cell].volume_l * options_.recall;
  }
  fits_[channel].kernel.mean = std::log(count / volume_l);
}

void DriftingMap::learn(int channel) {
  Fit& fit = fits_[channel];
  std::vector<Measurement> measurements;
  measurements.reserve(fit.sites.size());
  for (int cell = 0; cell < cells_.size(); ++cell) {
    measurements.push_back({point_of(channel, cell), fit.sites[cell]});
  }
  fit.kernel = learn_kernel(fit.kernel, expected_kernel(), std::move(measurements));
  fit.cells_when_learnt = static_cast<double>(cells_.size() + dropped_cells_);
}

void DriftingMap::fit(int channel) {
  Fit& fit = fits_[channel];
  const int size = cells_.size();
  if (size == 0) return;
  fit.sites.resize(size);
  if (quantity_ == Quantity::kReadings) {
    update_readings(channel);
  } else {
    if (fit.cells_when_learnt == 0) start_afresh(channel);
    // Each site is worked out twice: the second time it has neighbours on both sides.
    const int first = std::min(fit.first_changed, fit.first_unsettled);
    for (int cell = size - 1; cell >= first; --cell) update_site(channel, cell);
    for (int review = 0; review < std::min(kReviewedEachFit, first); ++review) {
      fit.next_to_review = (fit.next_to_review + 1) % first;
      update_site(channel, fit.next_to_review);
    }
  }
  fit.first_unsettled = std::exchange(fit.first_changed, size);
  const double growth = static_cast<double>(size + dropped_cells_) - fit.cells_when_learnt;
  if (growth > kGrowthBeforeLearning * size) learn(channel);
}

void DriftingMap::fit_fully(int channel) {
  if (cells_.size() == 0) return;
  for (int round = 0; round < 5; ++round) {
    fits_[channel].first_changed = 0;
    fit(channel);
    learn(channel);
  }
}

std::vector<double> numbers_by_class(const std::vector<std::string>& entries,
                                     const std::vector<std::string>& classes,
                                     std::string_view setting) {
  std::vector<double> numbers(classes.size());
  for (const std::string_view entry : entries) {
    const std::size_t equals = entry.rfind('=');
    const std::string_view name = trim(entry.substr(0, equals));
    const auto number = equals == entry.npos ? 1.0 : parse_number(entry.substr(equals + 1));
    if (!number) throw UsageError("--{} must be CLASS or CLASS=NUMBER, not \"{}\"", setting, entry);
    auto found = std::ranges::find(classes, name);
    if (found == classes.end()) found = std::ranges::find(classes, to_lower(name), to_lower);
    if (found == classes.end()) {
      throw UsageError("--{}: there is no class \"{}\". The classes are: {}", setting, name,
                       fmt::join(classes, ", "));
    }
    numbers[found - classes.begin()] = *number;
  }
  return numbers;
}

}  // namespace fulmar
