// What the map resolves, and the CPU time and memory of map, planner and mission on one core.

#include <fmt/format.h>
#include <malloc.h>

#include <ctime>

#include "fulmar/planning/planner.h"
#include "fulmar/sim/simulated_mission.h"
#include "testing/surveys.h"

namespace fulmar {
namespace {

double cpu_ms() { return 1e3 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

void resolve_small_patch() {
  const LocalPoint centre{400, 500};
  testing::YoYoSurvey survey{.spacing_m = 100, .current = {0.06, -0.04}};
  DriftingMap map(Quantity::kCounts, {"a"}, testing::kArctic);
  survey.run(map, 7200, testing::patch_on(1, 20, centre, 12, 100, 2));
  map.fit_fully(0);
  const Hotspot found = find_hotspots(map, 0).at(0);
  fmt::print(
      "a patch of sd 100 m by 2 m, peak 20/L: mapped as {:.0f} m by {:.1f} m, peak {:.1f}/L, "
      "{:.0f} m and {:.1f} m off\n",
      found.radius_m, found.thickness_m, found.peak_per_l,
      length(found.position - centre - survey.current * 7200), std::abs(found.depth_m - 12));
}

void time_map_and_planner(int cells) {
  const auto per_l = [](LocalPoint point, double depth_m) {  // A patch in every 1.3 km square.
    return testing::patch_on(0.6, 10, {}, 15, 200, 4)(
        {std::remainder(point.east_m, 1300), std::remainder(point.north_m, 1300)}, depth_m);
  };
  testing::YoYoSurvey survey{.lane_m = 5000, .spacing_m = 400, .current = {0.05, 0}};
  DriftingMap map(Quantity::kCounts, {"a"}, testing::kArctic, {.max_cells = cells});
  while (map.dropped_cells() == 0) survey.run(map, 300, per_l);
  map.fit_fully(0);
  constexpr int minutes = 300;
  double total_ms = 0;
  double worst_ms = 0;
  for (int minute = 0; minute < minutes; ++minute) {
    const double start_ms = cpu_ms();
    survey.run(map, 60, per_l);
    map.fit(0);
    total_ms += cpu_ms() - start_ms;
    worst_ms = std::max(worst_ms, cpu_ms() - start_ms);
  }
  const LocalPoint here = map.cells().all().back().position;
  const Area area({{{0, 0}, {0, here.north_m + 2000}, {5200, here.north_m + 2000}, {5200, 0}}}, {},
                  75);
  const double start_ms = cpu_ms();
  const std::vector<Hotspot> hotspots = find_hotspots(map, 0);
  const auto legs = plan_legs({map,
                               survey.currents,
                               hotspots,
                               std::array{1.0},
                               area,
                               area,
                               {},
                               {},
                               {survey.time(), area.nearest_safe(here).value()},
                               {100, 100},
                               4 * 3600});
  fmt::print(
      "{} cells: update {:.2f} ms (target 5 at 2000 cells; CALMSEA takes 2800), {:.0f} ms when "
      "it relearns the scales; replan of {} legs among {} hotspots {:.1f} ms (target 200)\n",
      cells, total_ms / minutes, worst_ms, legs.size(), hotspots.size(), cpu_ms() - start_ms);
}

void time_missions() {
  Progress progress;
  double start_ms = cpu_ms();
  static_cast<void>(simulate_mission({}, progress));
  fmt::print("a 6 h mission: {:.1f} s (target 10)\n", (cpu_ms() - start_ms) / 1e3);

  SimulatedMissionOptions options;
  options.mission.limits = {.hours = 48, .endurance_hours = 60};
  int seconds = 0;
  start_ms = cpu_ms();
  const auto each_second = [&](const MissionSecond& /*second*/) {
    if (++seconds % 28000 != 0) return;
    const auto heap = mallinfo2();
    fmt::print(
        "a 48 h mission, to hour {:2.0f}: {:.0f} us a step, simulator included; heap {:.1f} MB\n",
        seconds / 3600.0, (cpu_ms() - start_ms) / 28,
        static_cast<double>(heap.uordblks + heap.hblkhd) / 1e6);
    start_ms = cpu_ms();
  };
  const auto report = simulate_mission(options, progress, {.each_second = each_second});
  fmt::print("it broke {} limits\n", report.limit_violations());
}

}  // namespace
}  // namespace fulmar

int main() {
  fulmar::resolve_small_patch();
  fulmar::time_map_and_planner(2000);
  fulmar::time_map_and_planner(fulmar::MapOptions().max_cells);
  fulmar::time_missions();
}
