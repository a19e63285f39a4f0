// The sections of a report that show the water itself: its properties and its currents.

#include <algorithm>
#include <cmath>

#include "fulmar/jobs/report/voyage.h"
#include "fulmar/ocean/current_history.h"
#include "fulmar/ocean/robust.h"
#include "fulmar/ocean/seawater.h"
#include "fulmar/store/readings.h"

namespace fulmar {
namespace {

constexpr std::size_t kReadingsUsed = 20000;
constexpr int kTimeBins = 120;
constexpr int kDepthBins = 30;
constexpr int kCurrentTimeBins = 24;
constexpr int kCurrentLayers = 8;
constexpr double kSensorGapS = 60;

struct Sounding {
  UnixTime time;
  double depth_m;
  double value;
};

std::vector<Sounding> soundings(const Dataset& dataset, std::string_view quantity) {
  const SensorSeries series = read_series(dataset, quantity);
  std::vector<Sounding> placed;
  for (std::size_t row = 0; row < series.times.size();
       row += 1 + series.times.size() / kReadingsUsed) {
    const auto depth_m = reading_at(dataset, "depth_m", series.times[row], GapLimits().depth_s);
    if (depth_m >= 0) placed.push_back({series.times[row], *depth_m, series.values[row]});
  }
  return placed;
}

// The least of 1, 2, 5, 10, 20 and so on that cuts the water into at most `layers`.
double round_layer_m(const std::vector<Sounding>& soundings, int layers) {
  const double least_m =
      std::max(0.1, std::ranges::max(soundings, {}, &Sounding::depth_m).depth_m / layers);
  const double decade = std::pow(10, std::floor(std::log10(least_m)));
  for (const double factor : {1, 2, 5}) {
    if (factor * decade >= least_m) return factor * decade;
  }
  return 10 * decade;
}

// The median in each cell of time and depth that was visited.
std::string section(const Voyage& voyage, const std::vector<Sounding>& soundings) {
  // A column is as wide as a descent, so that each holds a whole profile.
  const auto [top, bottom] = std::ranges::minmax(soundings, {}, &Sounding::depth_m);
  double travelled_m = 0;
  for (std::size_t row = 1; row < soundings.size(); ++row) {
    travelled_m += std::abs(soundings[row].depth_m - soundings[row - 1].depth_m);
  }
  const double descents = travelled_m / std::max(1.0, bottom.depth_m - top.depth_m);
  const int columns = static_cast<int>(std::clamp<double>(std::round(descents), 1, kTimeBins));
  const double step_minutes = voyage.minute(voyage.end) / columns;
  const double layer_m = std::max(0.1, bottom.depth_m / kDepthBins);

  std::map<std::pair<int, int>, std::vector<double>> cells;
  for (const auto& [time, depth_m, value] : soundings) {
    cells[{std::min<int>(voyage.minute(time) / step_minutes, columns - 1),
           std::min<int>(depth_m / layer_m, kDepthBins - 1)}]
        .push_back(value);
  }
  ReportTable table;
  table.columns({"column", "layer", "value"});
  for (auto& [cell, values] : cells)
    table.row({cell.first, cell.second, robust_summary(values).median});
  return json_object({{"step_minutes", Cell(step_minutes).json()},
                      {"layer_m", Cell(layer_m).json()},
                      {"cells", table.json()}});
}

std::map<std::string, std::string> properties(const Voyage& voyage) {
  std::map<std::string, std::vector<Sounding>> quantities;
  for (const char* name : {"temperature_c", "salinity_psu", "chlorophyll_mg_m3"}) {
    quantities[name] = soundings(voyage.dataset, name);
  }
  for (const auto& [time, depth_m, temperature_c] : quantities["temperature_c"]) {
    const auto salinity = reading_at(voyage.dataset, "salinity_psu", time, kSensorGapS);
    if (!salinity) continue;
    quantities["sigma0_kg_m3"].push_back(
        {time, depth_m, potential_density_anomaly_kg_m3(temperature_c, *salinity, depth_m)});
  }
  std::map<std::string, std::string> sections;
  for (const auto& [name, readings] : quantities) {
    if (readings.size() > 1) sections[name] = section(voyage, readings);
  }
  return sections;
}

std::optional<std::string> currents(const Voyage& voyage) {
  const std::vector<Sounding> eastward = soundings(voyage.dataset, "current_east_m_s");
  std::vector<DvlReading> all;
  std::map<int, std::vector<DvlReading>> periods;
  const double step_minutes = voyage.minute(voyage.end) / kCurrentTimeBins;
  for (const auto& [time, depth_m, east_m_s] : eastward) {
    const auto north_m_s = reading_at(voyage.dataset, "current_north_m_s", time, kSensorGapS);
    if (!north_m_s) continue;
    all.push_back({time, {}, depth_m, Velocity{east_m_s, *north_m_s}, Velocity{}});
    periods[std::min<int>(voyage.minute(time) / step_minutes, kCurrentTimeBins - 1)].push_back(
        all.back());
  }
  if (all.empty()) return std::nullopt;

  const double layer_m = round_layer_m(eastward, kCurrentLayers + 1);
  const auto add_layers = [&](ReportTable& table, const Cell& minute,
                              const std::vector<DvlReading>& readings) {
    for (const auto& [depth_m, current, scatter_m_s, samples] :
         measured_layers(readings, layer_m)) {
      table.row({minute, depth_m, current.velocity.east_m_s, current.velocity.north_m_s,
                 current.sd_m_s, samples});
    }
  };
  ReportTable table;
  table.columns({"minute", "depth_m", "east_m_s", "north_m_s", "sd_m_s", "samples"});
  add_layers(table, std::nullopt, all);
  for (const auto& [period, readings] : periods)
    add_layers(table, (period + 0.5) * step_minutes, readings);
  return json_object({{"layer_m", Cell(layer_m).json()}, {"layers", table.json()}});
}

}  // namespace

ReportSections water_sections(const Voyage& voyage) {
  ReportSections sections;
  if (const auto found = properties(voyage); !found.empty()) sections["water"] = json_object(found);
  if (const auto found = currents(voyage)) sections["currents"] = *found;
  return sections;
}

}  // namespace fulmar
