#include "fulmar/planning/planner.h"

#include <algorithm>
#include <numbers>

#include "fulmar/planning/unsearched_water.h"

namespace fulmar {
namespace {

constexpr int kBearings = 12;
constexpr int kFarGoals = 4;
constexpr std::size_t kBeamWidth = 10;
constexpr double kSwathInScales = 1.06;  // How far to the side a patch is noticed.
constexpr double kLegInSwaths = 2.7;

// The values below were tuned in the benchmark ocean, on seeds below 1000.
constexpr double kHorizonS = 5000;        // Gains count for 1/e this much later.
constexpr double kLaterSearch = 0.7;      // The share of fresh water that a search can keep up.
constexpr double kBestHotspotRate = 2.3;  // Of the richest one, on arrival.
constexpr double kTiringS = 3000;         // A hotspot pays 1/e after this long in it,
constexpr double kHotspotShare = 0.31;    // and all do once they have had this share of the time.
constexpr double kShortestStayS = 120;
constexpr double kSampleWorthS = 1200;  // Sampling a glimpsed hotspot, in seconds of searching.
constexpr double kSampleGiveUpS = 400;
constexpr double kPresumedContrast = 10;  // Of the best hotspot, before any has been seen.
constexpr double kPresumedHotspots = 6;   // That presumption weighs as much as this many.
constexpr double kSearchPerDepthM =
    20;  // Metres of track to find a depth again, for each of its sd.
constexpr double kFarBonus = 0.3;
constexpr double kFarBonusFromS = 4000;  // In full with this much time to spare.
constexpr double kEarlyReturnCost = 0.7;

// A hotspot, as the plan values it. Rates are in units of searching fresh water at `explore` 1/2.
struct Prize {
  Velocity drift;
  double rate = 0;
  double bonus_s = 0;
  double finding_s = 0;  // Lost on arrival, because it has strayed.
};

struct Plan {
  std::vector<PlannedLeg> legs;
  LocalPoint position;
  double heading_rad = 0;
  double seconds = 0;
  double value = 0;
};

// One more leg for a plan.
struct Step {
  int plan = 0;
  PlannedLeg leg;
  LocalPoint end;
  double value = 0;
};

const Kernel& kernel_of_most_wanted(const Situation& situation) {
  return situation.map.kernel(
      static_cast<int>(std::ranges::max_element(situation.weights) - situation.weights.begin()));
}

// The integral of exp(-t / fading_s) from 0 to `seconds`.
double faded(double seconds, double fading_s) {
  return -fading_s * std::expm1(-seconds / fading_s);
}

class Search {
 public:
  explicit Search(const Situation& situation);
  [[nodiscard]] std::vector<PlannedLeg> run() const;

 private:
  [[nodiscard]] double appetite() const;
  void value_hotspots();
  [[nodiscard]] double way_home_s(LocalPoint from) const;
  [[nodiscard]] double spare_s(LocalPoint at, double after_s) const;
  [[nodiscard]] double early_return_cost(LocalPoint at, double after_s) const;
  [[nodiscard]] LocalPoint in_water(LocalPoint point, double after_s) const {
    return point + current_ * -after_s;
  }
  [[nodiscard]] std::optional<Step> travel(const Plan& plan, const UnsearchedWater& water,
                                           LocalPoint target, bool may_bend) const;
  [[nodiscard]] std::optional<Step> visit(const Plan& plan, const UnsearchedWater& water,
                                          int hotspot) const;
  [[nodiscard]] std::vector<Step> next_steps(const Plan& plan, const UnsearchedWater& water) const;

  const Situation& situation_;
  const Kernel& kernel_;
  double speed_m_s_;
  double search_rate_;
  double visit_rate_;
  double usual_rate_;  // What time is worth after the plan's end. Values count from it.
  double top_m_, bottom_m_;
  double swath_m_;
  Velocity current_;
  UnsearchedWater water_;
  std::vector<Prize> prizes_;
};

// Yo-yos turn a little short of the limits, since a patch out there shows from that far.
double yo_yo_inset_m(const Situation& situation) {
  return std::min(0.4 * kernel_of_most_wanted(situation).vertical_m,
                  (situation.limits.max_depth_m - situation.limits.min_depth_m) / 8);
}

Search::Search(const Situation& situation)
    : situation_(situation),
      kernel_(kernel_of_most_wanted(situation)),
      speed_m_s_(situation.limits.level_speed_m_s()),
      search_rate_(std::max(2 * situation.options.explore, 1e-3)),
      visit_rate_(2 * (1 - situation.options.explore)),
      usual_rate_(kLaterSearch * search_rate_),
      top_m_(situation.limits.min_depth_m + yo_yo_inset_m(situation)),
      bottom_m_(situation.limits.max_depth_m - yo_yo_inset_m(situation)),
      swath_m_(std::min(
          kSwathInScales *
              std::sqrt(kernel_.horizontal_m * situation.map.expected_kernel().horizontal_m),
          length(situation.work_area.north_east() - situation.work_area.south_west()) / 8)),
      current_(situation.currents.velocity_at(situation.pose.position, (top_m_ + bottom_m_) / 2,
                                              situation.pose.time)),
      water_(situation.map, kernel_, situation.work_area, top_m_, bottom_m_, swath_m_) {
  if (situation.knows_all) water_.clear();
  water_.favour_far_from(situation.home,
                         kFarBonus * std::clamp(situation.spare_s / kFarBonusFromS, 0.0, 1.0));
  value_hotspots();
}

// From 1 down to 0 as hotspots take up their share of the time that the map remembers and of the
// next few hours. Without it, water full of hotspots would hardly be searched.
double Search::appetite() const {
  double spent_s = 0;
  for (const Hotspot& hotspot : situation_.hotspots) {
    spent_s +=
        std::max(0.0, hotspot.seconds - 2.5 * hotspot.radius_m / speed_m_s_);  // Less a crossing.
  }
  double total_s = std::min(situation_.spare_s + way_home_s(situation_.pose.position), 5 * 3600.0);
  for (const WaterCell& cell : situation_.map.cells().all()) total_s += cell.seconds;
  return std::exp(-squared(spent_s * search_rate_ / (kHotspotShare * total_s + 1)));
}

void Search::value_hotspots() {
  const auto contrast = [&](const Hotspot& hotspot) {
    return situation_.weights[hotspot.channel] * (hotspot.peak_per_l / hotspot.typical_per_l - 1);
  };
  // Until several have been seen, the best is presumed to be still out there.
  double best = 0;
  for (const Hotspot& hotspot : situation_.hotspots) best = std::max(best, contrast(hotspot));
  const double standard =
      std::lerp(best, kPresumedContrast,
                kPresumedHotspots / (kPresumedHotspots + std::ssize(situation_.hotspots)));
  const double rate_per_contrast = visit_rate_ * kBestHotspotRate * appetite() / standard;
  for (const Hotspot& hotspot : situation_.hotspots) {
    const double weight = situation_.weights[hotspot.channel];
    const double age_s = situation_.pose.time - hotspot.last_seen;
    // It may have died out, been diluted, or strayed too far to be found.
    const double survival = std::exp(-age_s / kernel_.memory_s) /
                            (1 + 2 * kernel_.diffusivity_m2_s * age_s / squared(hotspot.radius_m)) /
                            (1 + 0.3 * squared(hotspot.position_sd_m / hotspot.radius_m));
    // One pass seldom goes through the middle, so a hotspot is usually richer than it first seems.
    const double promise = 1 + 0.5 * std::exp(-hotspot.seconds / 300);
    const double wanted = std::max(0.0, 1 - hotspot.organisms / situation_.options.min_organisms);
    const double significance =
        std::log(hotspot.peak_per_l / hotspot.typical_per_l) / hotspot.peak_log_sd;
    const double chance_real = std::clamp(significance / 2 - 0.7, 0.0, 1.0);
    prizes_.push_back(
        {.drift = situation_.currents.velocity_at(hotspot.position, hotspot.depth_m,
                                                  situation_.pose.time),
         .rate = rate_per_contrast * contrast(hotspot) * survival * promise *
                 std::exp(-hotspot.seconds / kTiringS),
         .bonus_s = wanted > 0 && hotspot.seconds < kSampleGiveUpS
                        ? std::min(visit_rate_, 1.0) * weight * kSampleWorthS * survival *
                              std::min(1.0, 3 * wanted) * chance_real
                        : 0,
         .finding_s =
             (hotspot.position_sd_m + kSearchPerDepthM * hotspot.depth_sd_m) / speed_m_s_});
  }
}

double Search::way_home_s(LocalPoint from) const {
  const LocalPoint way = situation_.home - from;
  const double help_m_s = dot(current_ * 1, way) / (length(way) + 1);
  return length(way) / std::max(0.92 * speed_m_s_ + help_m_s, 0.1 * speed_m_s_);
}

double Search::spare_s(LocalPoint at, double after_s) const {
  return situation_.spare_s + way_home_s(situation_.pose.position) - way_home_s(at) - after_s;
}

// Near home with time in hand, the vehicle could only go out and back over the same water.
double Search::early_return_cost(LocalPoint at, double after_s) const {
  const Area& area = situation_.work_area;
  const double across_s = length(area.north_east() - area.south_west()) / speed_m_s_;
  const double home_s = way_home_s(at);
  const double left_s = home_s + spare_s(at, after_s);
  const double fitting_s = std::min(0.6 * left_s, 0.7 * across_s);
  return kEarlyReturnCost * search_rate_ * std::max(0.0, fitting_s - home_s) *
         std::exp(-after_s / kHorizonS - squared(left_s / (3 * across_s)));
}

std::optional<Step> Search::travel(const Plan& plan, const UnsearchedWater& water,
                                   LocalPoint target, bool may_bend) const {
  if (!situation_.work_area.is_safe(target)) return std::nullopt;
  double way_m = length(target - plan.position);
  double gain_m = 0;
  if (situation_.area.is_clear(plan.position, target)) {
    gain_m = water.gain_m(in_water(plan.position, plan.seconds),
                          in_water(target, plan.seconds + way_m / speed_m_s_));
  } else {
    const auto route =
        may_bend ? situation_.area.route(plan.position, target) : std::vector<LocalPoint>();
    if (route.empty()) return std::nullopt;
    way_m = length(route.front() - plan.position);
    for (std::size_t bend = 1; bend < route.size(); ++bend)
      way_m += length(route[bend] - route[bend - 1]);
    gain_m = water.gain_m(target, target);
  }
  const double turn_rad = std::abs(
      std::remainder(bearing(target - plan.position) - plan.heading_rad, 2 * std::numbers::pi));
  const double seconds = (way_m + 2 * turn_rad * situation_.limits.turn_radius_m) / speed_m_s_ + 1;
  if (spare_s(target, plan.seconds + seconds) < 0) return std::nullopt;
  const double rate = search_rate_ * gain_m / (speed_m_s_ * seconds);
  return Step{.leg = {{target, top_m_, bottom_m_, situation_.limits.speed_m_s}, -1, seconds},
              .end = target,
              .value = plan.value + (rate - usual_rate_) * faded(seconds, kHorizonS) *
                                        std::exp(-plan.seconds / kHorizonS)};
}

std::optional<Step> Search::visit(const Plan& plan, const UnsearchedWater& water,
                                  int hotspot) const {
  const Hotspot& spot = situation_.hotspots[hotspot];
  const Prize& prize = prizes_[hotspot];
  const auto visited = [&](const PlannedLeg& leg) { return leg.hotspot == hotspot; };
  if (std::ranges::any_of(plan.legs, visited) || prize.rate + prize.bonus_s <= 0)
    return std::nullopt;
  LocalPoint meeting = spot.position;
  for (int refinement = 0; refinement < 3; ++refinement) {
    meeting =
        spot.position + prize.drift * (plan.seconds + length(meeting - plan.position) / speed_m_s_);
  }
  if (situation_.work_area.clearance_m(meeting) < -spot.radius_m) return std::nullopt;
  const auto target = situation_.work_area.nearest_safe(meeting);
  if (!target) return std::nullopt;
  // Once in it, the way to its middle is part of the stay.
  const bool inside = plan.legs.empty() && length(*target - plan.position) < spot.radius_m;
  auto step =
      inside ? Step{.leg = {{*target}}, .end = *target} : travel(plan, water, *target, true);
  if (!step) return std::nullopt;

  const double arrival_s = plan.seconds + step->leg.seconds;
  const double rate =
      prize.rate * std::exp(-squared(length(*target - meeting) / spot.radius_m) / 2);
  const double worthwhile_s = kTiringS * std::log(std::max(rate / usual_rate_, 1.0));
  const double stay_s = std::min(std::max(worthwhile_s, kShortestStayS) + prize.finding_s,
                                 spare_s(*target, arrival_s));
  if (stay_s <= prize.finding_s) return std::nullopt;
  const double gain =
      prize.bonus_s + rate * faded(stay_s - prize.finding_s, 1 / (1 / kTiringS + 1 / kHorizonS));
  step->value += std::exp(-arrival_s / kHorizonS) * (gain * std::exp(-prize.finding_s / kHorizonS) -
                                                     usual_rate_ * faded(stay_s, kHorizonS));
  step->leg.hotspot = hotspot;
  step->leg.seconds += stay_s;
  return step;
}

std::vector<Step> Search::next_steps(const Plan& plan, const UnsearchedWater& water) const {
  std::vector<Step> steps;
  const auto consider = [&](const std::optional<Step>& step) {
    if (step) steps.push_back(*step);
    return step.has_value();
  };
  for (int index = 0; index < kBearings; ++index) {
    const double course_rad = plan.heading_rad + index * 2 * std::numbers::pi / kBearings;
    for (const double swaths : {kLegInSwaths, 1.0}) {
      const double leg_m = std::max(swaths * swath_m_, 2 * situation_.limits.arrival_m());
      if (consider(travel(plan, water, plan.position + towards(course_rad, leg_m), false))) break;
    }
  }
  if (plan.legs.empty()) {
    for (const LocalPoint goal : water.freshest(kFarGoals)) {
      const auto target = situation_.work_area.nearest_safe(goal);
      if (target && length(*target - plan.position) > 2 * swath_m_) {
        consider(travel(plan, water, *target, true));
      }
    }
  }
  for (int hotspot = 0; hotspot < std::ssize(prizes_); ++hotspot)
    consider(visit(plan, water, hotspot));
  return steps;
}

std::vector<PlannedLeg> Search::run() const {
  std::vector<Plan> beam{{{}, situation_.pose.position, situation_.pose.heading_rad}};
  std::vector<UnsearchedWater> waters{water_};
  std::optional<Plan> best;
  const auto finish = [&](Plan plan, const UnsearchedWater& water) {
    if (plan.legs.empty()) return;
    // Near the end of the mission the way home is all that is left, and it may search too.
    const double home_s = way_home_s(plan.position);
    const double left_s = home_s + spare_s(plan.position, plan.seconds);
    const double gain_s = water.gain_m(in_water(plan.position, plan.seconds),
                                       in_water(situation_.home, plan.seconds + home_s)) /
                          speed_m_s_;
    plan.value += std::exp(-(plan.seconds + left_s - home_s / 2) / kHorizonS) *
                  (search_rate_ * gain_s - usual_rate_ * home_s);
    plan.value -= early_return_cost(plan.position, plan.seconds);
    if (!best || plan.value > best->value) best = std::move(plan);
  };
  for (int depth = 0; depth < situation_.options.legs_ahead && !beam.empty(); ++depth) {
    std::vector<Step> steps;
    for (int index = 0; index < std::ssize(beam); ++index) {
      const std::vector<Step> found = next_steps(beam[index], waters[index]);
      if (found.empty()) finish(beam[index], waters[index]);
      for (const Step& step : found) steps.emplace_back(step).plan = index;
    }
    std::ranges::stable_sort(steps, std::greater(), [&](const Step& step) {
      return step.value - early_return_cost(step.end, beam[step.plan].seconds + step.leg.seconds);
    });
    std::vector<Plan> longer;
    std::vector<UnsearchedWater> swept;
    for (const Step& step : steps) {
      if (longer.size() == kBeamWidth) break;
      // Of plans that end alike only the best goes on, which keeps the beam varied.
      if (std::ranges::any_of(longer, [&](const Plan& other) {
            return other.legs.back().hotspot == step.leg.hotspot &&
                   length(other.position - step.end) < 0.8 * swath_m_;
          })) {
        continue;
      }
      const Plan& from = beam[step.plan];
      Plan& plan = longer.emplace_back(Plan{from.legs, step.end, bearing(step.end - from.position),
                                            from.seconds + step.leg.seconds, step.value});
      plan.legs.push_back(step.leg);
      const double arrival_s = from.seconds + length(step.end - from.position) / speed_m_s_;
      swept.emplace_back(waters[step.plan])
          .sweep(in_water(from.position, from.seconds), in_water(step.end, arrival_s));
    }
    beam = std::move(longer);
    waters = std::move(swept);
  }
  for (std::size_t index = 0; index < beam.size(); ++index) finish(beam[index], waters[index]);
  return best ? best->legs : std::vector<PlannedLeg>();
}

}  // namespace

std::vector<PlannedLeg> plan_legs(const Situation& situation) { return Search(situation).run(); }

}  // namespace fulmar
