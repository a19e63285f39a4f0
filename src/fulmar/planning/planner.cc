#include "fulmar/planning/planner.h"

#include <algorithm>
#include <numbers>

#include "fulmar/mapping/tune.h"
#include "fulmar/planning/unsearched_water.h"

namespace fulmar {
namespace {

constexpr int kBearings = 12;
constexpr int kFarGoals = 4;
#define kBeamWidth static_cast<std::size_t>(TUNE(BEAM, 12))
#define kHorizonS TUNE(HORIZON, 3000)
#define kTiringS TUNE(TIRING, 3000)
#define kSampleWorthS TUNE(SAMPLE, 1200)
#define kLaterSearch TUNE(LATER, 0.7)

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
  void value_hotspots();
  [[nodiscard]] double way_home_s(LocalPoint from) const;
  [[nodiscard]] double spare_s(LocalPoint at, double after_s) const;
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
  return std::min(TUNE(INSET, 0.6) * kernel_of_most_wanted(situation).vertical_m,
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
          TUNE(SWATH, 1.8) * kernel_.horizontal_m,
          length(situation.work_area.north_east() - situation.work_area.south_west()) / 8)),
      current_(situation.currents.velocity_at(situation.pose.position, (top_m_ + bottom_m_) / 2,
                                              situation.pose.time)),
      water_(situation.map, kernel_, situation.work_area, top_m_, bottom_m_, swath_m_) {
  if (situation.knows_all) water_.clear();
  value_hotspots();
}

void Search::value_hotspots() {
  const auto contrast = [&](const Hotspot& hotspot) {
    return situation_.weights[hotspot.channel] * (hotspot.peak_per_l / hotspot.typical_per_l - 1);
  };
  // Until several have been seen, the best is presumed to be still out there.
  double best = 0;
  for (const Hotspot& hotspot : situation_.hotspots) best = std::max(best, contrast(hotspot));
  const double standard =
      std::lerp(best, TUNE(PRESUMED, 10),
                TUNE(DOUBT, 6) / (TUNE(DOUBT, 6) + std::ssize(situation_.hotspots)));
  for (const Hotspot& hotspot : situation_.hotspots) {
    const double weight = situation_.weights[hotspot.channel];
    const double age_s = situation_.pose.time - hotspot.last_seen;
    const double survival =
        std::exp(-age_s / kernel_.memory_s) /
        (1 + 2 * kernel_.diffusivity_m2_s * age_s / squared(hotspot.radius_m)) /
        (1 + TUNE(STRAY, 0.3) * squared(hotspot.position_sd_m / hotspot.radius_m));
    // One pass seldom goes through the middle, so a hotspot is usually richer than it first seems.
    const double promise = 1 + TUNE(PROMISE, 0.5) * std::exp(-hotspot.seconds / 300);
    const double wanted = std::max(
        0.0, 1 - hotspot.organisms / (TUNE(ENOUGH, 1.0) * situation_.options.min_organisms));
    const double certainty =
        std::log(hotspot.peak_per_l / hotspot.typical_per_l) / hotspot.peak_log_sd;
    prizes_.push_back(
        {.drift = situation_.currents.velocity_at(hotspot.position, hotspot.depth_m,
                                                  situation_.pose.time),
         .rate = visit_rate_ * TUNE(RATE, 1.5) * contrast(hotspot) / standard * survival * promise *
                 std::exp(-hotspot.seconds / kTiringS),
         .bonus_s = wanted > 0 && hotspot.seconds < TUNE(GIVEUP, 400)
                        ? std::min(visit_rate_, 1.0) * weight * kSampleWorthS * survival *
                              std::min(1.0, TUNE(STEEP, 3) * wanted) *
                              std::clamp(certainty / 2 - TUNE(CERT, 0.7), 0.0, 1.0)
                        : 0,
         .finding_s =
             (hotspot.position_sd_m + TUNE(DEPTHLOSS, 20) * hotspot.depth_sd_m) / speed_m_s_});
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

std::optional<Step> Search::travel(const Plan& plan, const UnsearchedWater& water,
                                   LocalPoint target, bool may_bend) const {
  if (!situation_.work_area.is_safe(target)) return std::nullopt;
  double way_m = length(target - plan.position);
  double gain_m = 0;
  if (situation_.area.is_clear(plan.position, target)) {
    gain_m = water.gain_m(in_water(plan.position, plan.seconds),
                          in_water(target, plan.seconds + way_m / speed_m_s_));
  } else {
    const auto route = may_bend ? situation_.area.route(plan.position, target) : Polygon();
    if (route.empty()) return std::nullopt;
    way_m = length(route.front() - plan.position);
    for (std::size_t bend = 1; bend < route.size(); ++bend)
      way_m += length(route[bend] - route[bend - 1]);
    gain_m = water.gain_m(target, target);
  }
  const double turn_rad = std::abs(
      std::remainder(bearing(target - plan.position) - plan.heading_rad, 2 * std::numbers::pi));
  const double seconds =
      (way_m + TUNE(TURN, 2) * turn_rad * situation_.limits.turn_radius_m) / speed_m_s_ + 1;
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
  const bool inside =
      plan.legs.empty() && length(*target - plan.position) < TUNE(INSIDE, 1.0) * spot.radius_m;
  auto step =
      inside ? Step{.leg = {{*target}}, .end = *target} : travel(plan, water, *target, true);
  if (!step) return std::nullopt;

  const double arrival_s = plan.seconds + step->leg.seconds;
  const double rate =
      prize.rate * std::exp(-squared(length(*target - meeting) / spot.radius_m) / 2);
  const double worthwhile_s = kTiringS * std::log(std::max(rate / usual_rate_, 1.0));
  const double stay_s = std::min(std::max(worthwhile_s, TUNE(LEAST, 120.0)) + prize.finding_s,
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
    for (const double swaths : {TUNE(LEG, 2.0), 1.0}) {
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
    if (!best || plan.value > best->value) best = std::move(plan);
  };
  for (int depth = 0; depth < situation_.options.legs_ahead && !beam.empty(); ++depth) {
    std::vector<Step> steps;
    for (int index = 0; index < std::ssize(beam); ++index) {
      const std::vector<Step> found = next_steps(beam[index], waters[index]);
      if (found.empty()) finish(beam[index], waters[index]);
      for (const Step& step : found) steps.emplace_back(step).plan = index;
    }
    std::ranges::stable_sort(steps, std::greater(), &Step::value);
    std::vector<Plan> longer;
    std::vector<UnsearchedWater> swept;
    for (const Step& step : steps) {
      if (longer.size() == kBeamWidth) break;
      // Of plans that end alike only the best goes on, which keeps the beam varied.
      if (std::ranges::any_of(longer, [&](const Plan& other) {
            return other.legs.back().hotspot == step.leg.hotspot &&
                   length(other.position - step.end) < TUNE(ALIKE, 0.8) * swath_m_;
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
