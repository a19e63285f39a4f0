#include "fulmar/ocean/current_estimator.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "fulmar/core/error.h"
#include "fulmar/ocean/eddy_lattice.h"
#include "fulmar/ocean/robust.h"

namespace fulmar {
namespace {

// The layout of the state. All but the eddies come in pairs: east, then north.
constexpr int kLevels = 16;
constexpr int kDrift = 0;  // How far the current has set the vehicle since the last fix.
constexpr int kSteady = 2;
constexpr int kTide = 4;  // A pair for the cosine and a pair for the sine.
constexpr int kGust = 8;
constexpr int kShear = 10;
constexpr int kEddies = kShear + 2 * kLevels;
constexpr int kStates = kEddies + kEddyLattice * kEddyLattice;

constexpr double kTideRadPerS = 2 * std::numbers::pi / (12.4206 * 3600);
constexpr double kPoolS = 30;
constexpr std::size_t kPoolLimit = 4096;
constexpr double kReadingSd = 0.03;  // No single reading is trusted more than this, in m/s.
constexpr double kPoolSd = 0.006;    // Instrument bias, which pooling does not remove.
constexpr double kFixSdM = 5;
constexpr double kShortestDiveS = 120;
constexpr double kLongestDropoutS = 30;

double square(double value) { return value * value; }

// A part of the current: a process that forgets exponentially.
struct Part {
  int first, count;
  double variance;  // Of the velocity that it makes.
  double lifetime_s;
};

std::array<Part, 5> parts_of(const CurrentEstimatorOptions& options) {
  return {{{kSteady, 2, square(options.mean_sd_m_s), 200 * 3600},
           {kTide, 4, square(options.tide_sd_m_s), 200 * 3600},
           {kGust, 2, square(0.01), 1200},
           {kShear, 2 * kLevels, square(options.shear_sd_m_s), 24 * 3600},
           {kEddies, kEddyLattice * kEddyLattice, square(options.eddy_sd_m_s),
            options.eddy_lifetime_s}}};
}

double level_of(double depth_m, const CurrentEstimatorOptions& options) {
  return std::clamp(depth_m / options.max_depth_m, 0.0, 1.0) * (kLevels - 1);
}

// Matern 3/2.
double shear_correlation(double apart_m, const CurrentEstimatorOptions& options) {
  const double scaled = std::numbers::sqrt3 * std::abs(apart_m) / options.shear_scale_m;
  return (1 + scaled) * std::exp(-scaled);
}

using Covariance = Eigen::Map<Eigen::MatrixXd>;

void add_prior(Covariance covariance, const Part& part, double share,
               const CurrentEstimatorOptions& options) {
  auto block = covariance.block(part.first, part.first, part.count, part.count);
  if (part.first != kShear) {
    block.diagonal().array() += share * part.variance;
    return;
  }
  const double spacing_m = options.max_depth_m / (kLevels - 1);
  for (int row = 0; row < part.count; ++row) {
    for (int column = row % 2; column < part.count; column += 2) {
      block(row, column) +=
          share * part.variance * shear_correlation((row - column) * 0.5 * spacing_m, options);
    }
  }
}

bool holds(const std::vector<double>& nodes, const EddyBump& bump) {
  return nodes[2 * bump.slot] == bump.column && nodes[2 * bump.slot + 1] == bump.row;
}

bool is_finite(const std::optional<Velocity>& velocity) {
  return velocity && std::isfinite(velocity->east_m_s + velocity->north_m_s);
}

}  // namespace

// Two linear functions of the state, east and north, most of whose weights are zero.
struct CurrentEstimator::Weights {
  struct Term {
    int state;
    std::array<double, 2> weight;
  };
  std::vector<Term> terms;
};

CurrentEstimator::CurrentEstimator(const CurrentEstimatorOptions& options)
    : options_(options),
      mean_(kStates),
      covariance_(kStates * kStates),
      eddy_nodes_(2 * kEddyLattice * kEddyLattice, 0.5) {  // No node has that number.
  for (const Part& part : parts_of(options_)) {
    add_prior({covariance_.data(), kStates, kStates}, part, 1, options_);
  }
}

// Calls visit(state, east weight, north weight) for each state that the velocity depends on.
template <class Visit>
void CurrentEstimator::for_each_term(LocalPoint position, double depth_m, UnixTime time,
                                     Visit visit) const {
  const auto [steady, tide, gust, shear, eddies] = parts_of(options_);
  const auto kept = [&](const Part& part) {
    return std::exp(-std::abs(time - ledger_.state_time) / part.lifetime_s);
  };
  const auto visit_pair = [&](int state, double weight) {
    visit(state, weight, 0.0);
    visit(state + 1, 0.0, weight);
  };
  visit_pair(kSteady, kept(steady));
  visit_pair(kTide, kept(tide) * std::cos(kTideRadPerS * time));
  visit_pair(kTide + 2, kept(tide) * std::sin(kTideRadPerS * time));
  visit_pair(kGust, kept(gust));

  const double level = level_of(depth_m, options_);
  const int above = std::min(static_cast<int>(level), kLevels - 2);
  const double shear_kept =
      kept(shear) * shear_correlation(std::max(0.0, depth_m - options_.max_depth_m), options_);
  visit_pair(kShear + 2 * above, shear_kept * (above + 1 - level));
  visit_pair(kShear + 2 * above + 2, shear_kept * (level - above));

  const double eddy_kept = kept(eddies);
  for_each_bump(position, options_.eddy_size_m, [&](const EddyBump& bump) {
    if (holds(eddy_nodes_, bump)) {
      visit(kEddies + bump.slot, eddy_kept * bump.east, eddy_kept * bump.north);
    }
  });
}

CurrentEstimator::Weights CurrentEstimator::weights_at(LocalPoint position, double depth_m,
                                                       UnixTime time) const {
  Weights weights;
  weights.terms.reserve(48);
  for_each_term(position, depth_m, time, [&](int state, double east, double north) {
    weights.terms.push_back({state, {east, north}});
  });
  return weights;
}

// The mean of the two components' variances.
double CurrentEstimator::variance_of(const Weights& weights) const {
  double sum = 0;
  for (const auto& [row, left] : weights.terms) {
    for (const auto& [column, right] : weights.terms) {
      sum += covariance_[row * kStates + column] * (left[0] * right[0] + left[1] * right[1]);
    }
  }
  return std::max(0.0, sum / 2);
}

// Of what has no place in the state: eddies far from the track, and shear below the profile.
double CurrentEstimator::unseen_variance(LocalPoint position, double depth_m) const {
  const double below_m = std::max(0.0, depth_m - options_.max_depth_m);
  double variance =
      square(options_.shear_sd_m_s) * (1 - square(shear_correlation(below_m, options_)));
  for_each_bump(position, options_.eddy_size_m, [&](const EddyBump& bump) {
    if (holds(eddy_nodes_, bump)) return;
    variance += square(options_.eddy_sd_m_s) * (square(bump.east) + square(bump.north)) / 2;
  });
  return variance;
}

bool CurrentEstimator::knows_eddies_at(LocalPoint position) const {
  bool known = false;
  for_each_bump(position, options_.eddy_size_m,
                [&](const EddyBump& bump) { known |= holds(eddy_nodes_, bump); });
  return known;
}

Velocity CurrentEstimator::velocity_at(LocalPoint position, double depth_m, UnixTime time) const {
  Velocity velocity;
  for_each_term(position, depth_m, time, [&](int state, double east, double north) {
    velocity.east_m_s += east * mean_[state];
    velocity.north_m_s += north * mean_[state];
  });
  return velocity;
}

CurrentEstimate CurrentEstimator::at(LocalPoint position, double depth_m, UnixTime time) const {
  const double apart_s = std::abs(time - ledger_.state_time);
  double variance =
      variance_of(weights_at(position, depth_m, time)) +
      unseen_variance(position, depth_m) * std::exp(-2 * apart_s / options_.eddy_lifetime_s);
  for (const Part& part : parts_of(options_)) {
    variance -= part.variance * std::expm1(-2 * apart_s / part.lifetime_s);
  }
  return {velocity_at(position, depth_m, time), std::sqrt(variance)};
}

DriftEstimate CurrentEstimator::carry(LocalPoint position, double depth_m, UnixTime from,
                                      UnixTime to) const {
  const int steps = static_cast<int>(std::clamp(std::ceil(std::abs(to - from) / 900), 1.0, 1e3));
  const double step_s = (to - from) / steps;
  const auto moved = [&](Velocity velocity, double seconds) {
    return LocalPoint{position.east_m + velocity.east_m_s * seconds,
                      position.north_m + velocity.north_m_s * seconds};
  };
  // The displacement is a linear function of the state along the expected path.
  std::vector<std::array<double, 2>> sums(kStates);
  double unseen_sd_m = 0;
  for (int step = 0; step < steps; ++step) {
    const UnixTime start = from + step * step_s;
    const LocalPoint middle = moved(velocity_at(position, depth_m, start), step_s / 2);
    for_each_term(middle, depth_m, start + step_s / 2, [&](int state, double east, double north) {
      sums[state][0] += east * step_s;
      sums[state][1] += north * step_s;
    });
    unseen_sd_m += std::sqrt(unseen_variance(middle, depth_m)) * step_s;
    position = moved(velocity_at(middle, depth_m, start + step_s / 2), step_s);
  }
  Weights weights;
  for (int state = 0; state < kStates; ++state) {
    if (sums[state][0] != 0 || sums[state][1] != 0) weights.terms.push_back({state, sums[state]});
  }
  double variance = variance_of(weights) + square(unseen_sd_m);
  // Add what each part does anew: the variance of its integral, less the share that the state has.
  for (const Part& part : parts_of(options_)) {
    const auto kept_integral = [&](UnixTime time) {
      const double apart = (time - ledger_.state_time) / part.lifetime_s;
      return std::copysign(std::expm1(-std::abs(apart)), apart);
    };
    const double span = std::abs(to - from) / part.lifetime_s;
    const double fresh =
        2 * (span + std::expm1(-span)) - square(kept_integral(to) - kept_integral(from));
    variance += part.variance * square(part.lifetime_s) * std::max(0.0, fresh);
  }
  return {position, std::sqrt(variance)};
}

void CurrentEstimator::reset_state(int index, double variance) {
  Covariance covariance(covariance_.data(), kStates, kStates);
  covariance.row(index).setZero();
  covariance.col(index).setZero();
  covariance(index, index) = variance;
  mean_[index] = 0;
}

void CurrentEstimator::claim_eddies(LocalPoint position) {
  for_each_bump(position, options_.eddy_size_m, [&](const EddyBump& bump) {
    if (holds(eddy_nodes_, bump)) return;
    eddy_nodes_[2 * bump.slot] = bump.column;
    eddy_nodes_[2 * bump.slot + 1] = bump.row;
    reset_state(kEddies + bump.slot, square(options_.eddy_sd_m_s));
  });
}

void CurrentEstimator::accumulate_drift(UnixTime time) {
  claim_eddies(ledger_.last_position);
  const double seconds = time - ledger_.state_time;
  const Weights weights = weights_at(ledger_.last_position, ledger_.last_depth_m, time);
  Covariance covariance(covariance_.data(), kStates, kStates);
  for (const auto& [state, weight] : weights.terms) {
    for (const int axis : {0, 1}) {
      const double gain = weight[axis] * seconds;
      mean_[kDrift + axis] += gain * mean_[state];
      covariance.col(kDrift + axis) += gain * covariance.col(state);
      covariance.row(kDrift + axis) += gain * covariance.row(state);
    }
  }
}

void CurrentEstimator::age_to(UnixTime time) {
  const double seconds = time - ledger_.state_time;
  if (seconds <= 0) return;
  if (ledger_.reckoning != 0) accumulate_drift(time);
  Eigen::VectorXd kept = Eigen::VectorXd::Ones(kStates);
  for (const Part& part : parts_of(options_)) {
    kept.segment(part.first, part.count).setConstant(std::exp(-seconds / part.lifetime_s));
  }
  Covariance covariance(covariance_.data(), kStates, kStates);
  for (int state = 0; state < kStates; ++state) {
    mean_[state] *= kept[state];
    covariance.col(state).array() *= kept[state] * kept.array();
  }
  for (const Part& part : parts_of(options_)) {
    add_prior(covariance, part, 1 - square(kept[part.first]), options_);
  }
  ledger_.state_time = time;
}

void CurrentEstimator::observe(const Weights& weights, std::array<double, 2> values,
                               double noise_variance) {
  Covariance covariance(covariance_.data(), kStates, kStates);
  for (const int axis : {0, 1}) {
    Eigen::VectorXd link = Eigen::VectorXd::Zero(kStates);
    for (const auto& [state, weight] : weights.terms) link += weight[axis] * covariance.col(state);
    double surprise = values[axis];
    double variance = noise_variance;
    for (const auto& [state, weight] : weights.terms) {
      surprise -= weight[axis] * mean_[state];
      variance += weight[axis] * link[state];
    }
    // What lies beyond three sd counts as a noisier measurement. A lasting change still wins.
    variance = std::max(variance, square(surprise / 3));
    Eigen::Map<Eigen::VectorXd>(mean_.data(), kStates) += link * (surprise / variance);
    link /= std::sqrt(variance);
    covariance.noalias() -= link * link.transpose();
  }
  ++ledger_.measurements;
}

void CurrentEstimator::flush() {
  age_to(ledger_.last_time);
  ledger_.pool_start = ledger_.last_time;
  std::map<long, std::vector<Pooled>> levels;
  for (const Pooled& reading : pool_) {
    levels[std::lround(level_of(reading.depth_m, options_))].push_back(reading);
  }
  pool_.clear();
  for (const auto& [level, readings] : levels) {
    const auto summary = [&](double Pooled::* member) {
      std::vector<double> values;
      values.reserve(readings.size());
      for (const Pooled& reading : readings) values.push_back(reading.*member);
      return robust_summary(values);
    };
    const LocalPoint position{summary(&Pooled::east_m).median, summary(&Pooled::north_m).median};
    const RobustSummary east = summary(&Pooled::east_m_s);
    const RobustSummary north = summary(&Pooled::north_m_s);
    const double scatter = std::max(square(kReadingSd), (square(east.sd) + square(north.sd)) / 2);
    claim_eddies(position);
    // A median has pi/2 times the variance of a mean.
    observe(weights_at(position, summary(&Pooled::depth_m).median, ledger_.state_time),
            {east.median, north.median},
            square(kPoolSd) + std::numbers::pi / 2 * scatter / std::ssize(readings));
  }
}

void CurrentEstimator::reckon_to(UnixTime time) {
  if (ledger_.started == 0) {
    ledger_.started = 1;
    ledger_.state_time = ledger_.pool_start = ledger_.last_time = ledger_.last_water_time = time;
  }
  if (time <= ledger_.last_time) return;
  if (time - ledger_.pool_start > kPoolS) flush();
  if (time - ledger_.last_water_time > kLongestDropoutS) ledger_.reckoning = 0;
  // The median of the last few velocities, so that an outlier is not integrated.
  const auto count = static_cast<std::size_t>(std::min(ledger_.water_readings, 5.0));
  if (ledger_.reckoning != 0 && count > 0) {
    const auto median = [&](double Velocity::* member) {
      std::array<double, 5> values{};
      std::ranges::transform(ledger_.recent_water, values.begin(), member);
      return robust_summary(std::span(values).first(count)).median;
    };
    ledger_.swum.east_m += median(&Velocity::east_m_s) * (time - ledger_.last_time);
    ledger_.swum.north_m += median(&Velocity::north_m_s) * (time - ledger_.last_time);
  }
  ledger_.last_time = time;
}

void CurrentEstimator::add(const DvlReading& reading) {
  const auto [east_m, north_m] = reading.position;
  if (!std::isfinite(reading.time + east_m + north_m + reading.depth_m)) return;
  reckon_to(reading.time);
  ledger_.last_position = reading.position;
  ledger_.last_depth_m = reading.depth_m;
  if (!is_finite(reading.through_water)) return;
  std::shift_right(ledger_.recent_water.begin(), ledger_.recent_water.end(), 1);
  ledger_.recent_water.front() = *reading.through_water;
  ++ledger_.water_readings;
  ledger_.last_water_time = ledger_.last_time;
  const auto current = measured_current(reading);
  if (!current) return;
  pool_.push_back({east_m, north_m, reading.depth_m, current->east_m_s, current->north_m_s});
  if (pool_.size() >= kPoolLimit) flush();
}

void CurrentEstimator::add(const SurfaceFix& fix) {
  if (!std::isfinite(fix.time + fix.position.east_m + fix.position.north_m)) return;
  reckon_to(fix.time);
  const double dive_s = fix.time - ledger_.fix.time;
  if (ledger_.reckoning != 0 && dive_s < kShortestDiveS) return;
  flush();
  if (ledger_.reckoning != 0) {
    observe({{{kDrift, {1, 0}}, {kDrift + 1, {0, 1}}}},
            {fix.position.east_m - ledger_.fix.position.east_m - ledger_.swum.east_m,
             fix.position.north_m - ledger_.fix.position.north_m - ledger_.swum.north_m},
            2 * square(kFixSdM) + square(options_.dead_reckoning_sd_m_s * dive_s));
  }
  reset_state(kDrift, 0);
  reset_state(kDrift + 1, 0);
  ledger_.reckoning = 1;
  ledger_.fix = fix;
  ledger_.swum = {};
  ledger_.last_water_time = ledger_.last_time;
  ledger_.last_position = fix.position;
}

std::vector<double> CurrentEstimator::save() const {
  std::vector<double> saved;
  for (const auto bytes :
       {std::as_bytes(std::span(&ledger_, 1)), std::as_bytes(std::span(mean_)),
        std::as_bytes(std::span(covariance_)), std::as_bytes(std::span(eddy_nodes_)),
        std::as_bytes(std::span(pool_))}) {
    const std::size_t start = saved.size();
    saved.resize(start + bytes.size() / sizeof(double));
    std::ranges::copy(bytes, std::as_writable_bytes(std::span(saved).subspan(start)).begin());
  }
  return saved;
}

void CurrentEstimator::restore(std::span<const double> saved) {
  const std::size_t fixed_bytes =
      sizeof(Ledger) + sizeof(double) * (mean_.size() + covariance_.size() + eddy_nodes_.size());
  if (saved.size_bytes() < fixed_bytes ||
      (saved.size_bytes() - fixed_bytes) % sizeof(Pooled) != 0) {
    throw Error("the saved state of the current estimator has the wrong size");
  }
  pool_.resize((saved.size_bytes() - fixed_bytes) / sizeof(Pooled));
  std::span<const std::byte> rest = std::as_bytes(saved);
  for (const auto bytes :
       {std::as_writable_bytes(std::span(&ledger_, 1)), std::as_writable_bytes(std::span(mean_)),
        std::as_writable_bytes(std::span(covariance_)),
        std::as_writable_bytes(std::span(eddy_nodes_)), std::as_writable_bytes(std::span(pool_))}) {
    std::ranges::copy(rest.first(bytes.size()), bytes.begin());
    rest = rest.subspan(bytes.size());
  }
}

}  // namespace fulmar
