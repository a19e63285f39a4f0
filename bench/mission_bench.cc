// The four strategies in the benchmark ocean, and the map against the truth.
//
// The planner was tuned on seeds below 1000. By default this reports on 1000 to 1019; give a first
// seed and a count for others.

#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <numeric>

#include "fulmar/ocean/robust.h"
#include "fulmar/sim/simulated_mission.h"

namespace fulmar {
namespace {

using Report = SimulatedMissionReport;
using Runs = std::vector<Report>;

Runs fly(const char* strategy, int first_seed, int seeds) {
  Runs runs(seeds);
  tbb::parallel_for(0, seeds, [&](int index) {
    SimulatedMissionOptions options{.seed = static_cast<std::uint64_t>(first_seed + index)};
    options.mission.strategy = strategy;
    Progress progress;
    runs[index] = simulate_mission(options, progress);
  });
  return runs;
}

struct Spread {
  double median, mean, low, high;
};

template <class Figure>
Spread spread_of(const Runs& runs, Figure figure) {
  std::vector<double> values(runs.size());
  std::ranges::transform(runs, values.begin(), figure);
  const auto [low, high] = std::ranges::minmax(values);
  const double mean = std::reduce(values.begin(), values.end()) / std::ssize(values);
  return {robust_summary(values).median, mean, low, high};
}

void print(std::string_view name, Spread spread, std::string_view target) {
  fmt::print("{:42} median {:7.3f}  mean {:7.3f}  from {:7.3f} to {:7.3f}  {}\n", name,
             spread.median, spread.mean, spread.low, spread.high, target);
}

void run(int first_seed, int seeds) {
  fmt::print("Seeds {} to {}\n{:10} {:>16} {:>24} {:>11}\n", first_seed, first_seed + seeds - 1,
             "strategy", "median organisms", "patches (median, mean)", "violations");
  std::map<std::string, Runs> runs;
  for (const char* strategy : {"lawnmower", "greedy", "adaptive", "oracle"}) {
    const Runs& own = runs[strategy] = fly(strategy, first_seed, seeds);
    const Spread patches = spread_of(own, &Report::patches_sampled);
    fmt::print("{:10} {:16.0f} {:17.1f} {:6.2f} {:11.0f}\n", strategy,
               spread_of(own, &Report::target_organisms).median, patches.median, patches.mean,
               spread_of(own, &Report::limit_violations).mean * seeds);
  }
  const Runs& adaptive = runs["adaptive"];
  const auto twin = [&](const char* strategy, const Report& report) -> const Report& {
    return runs[strategy][&report - adaptive.data()];
  };
  const auto show = [&](std::string_view name, std::string_view target, auto figure) {
    print(name, spread_of(adaptive, figure), target);
  };
  fmt::print("\nAdaptive, seed by seed\n");
  for (const auto [strategy, target] :
       {std::pair("lawnmower", "(at least 3)"), {"greedy", "(at least 2)"}, {"oracle", ""}}) {
    show(fmt::format("organisms over the {}'s", strategy), target, [&](const Report& report) {
      return 1.0 * report.target_organisms / twin(strategy, report).target_organisms;
    });
  }
  show("patches less the lawnmower's", "(at least 0)", [&](const Report& report) {
    return report.patches_sampled - twin("lawnmower", report).patches_sampled;
  });
  show("90% intervals cover, overall", "(0.85 to 0.95)",
       [](const Report& report) { return report.map.overall.coverage; });
  show("90% intervals cover, near the track", "(0.85 to 0.95)",
       [](const Report& report) { return report.map.near_track.coverage; });
  show("error near the track over a constant's", "(at most 0.7)", [](const Report& report) {
    return report.map.near_track.rmse_log / report.map.near_track.constant_rmse_log;
  });
  show("one-hour forecast of the best hotspot, m", "(at most 150)",
       [](const Report& report) { return report.map.hotspot_error_m.value_or(HUGE_VAL); });
}

}  // namespace
}  // namespace fulmar

int main(int argc, char** argv) {
  fulmar::run(argc == 3 ? std::stoi(argv[1]) : 1000, argc == 3 ? std::stoi(argv[2]) : 20);
}
