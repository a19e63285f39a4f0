#include "fulmar/jobs/mission/map_grid.h"

#include <tbb/parallel_for.h>

#include <algorithm>

#include "fulmar/core/version.h"
#include "fulmar/formats/netcdf.h"
#include "fulmar/store/readings.h"

namespace fulmar {
namespace {

constexpr double kUsualPoints = 60e3;  // A default grid grows coarser to stay near this.
constexpr double kMostPoints = 20e6;

struct Sensor {
  const char* name;
  const char* standard_name;
  const char* units;
};
constexpr std::array<Sensor, 3> kSensors{
    {{"chlorophyll_mg_m3", "mass_concentration_of_chlorophyll_in_sea_water", "mg m-3"},
     {"temperature_c", "sea_water_temperature", "degree_Celsius"},
     {"salinity_psu", "sea_water_practical_salinity", "1"}}};

struct Grid {
  std::vector<double> depths_m, latitudes, longitudes;
  std::vector<LocalPoint> columns;  // Row by row.
};

std::vector<double> even_steps(double low, double high, double step) {
  std::vector<double> values;
  for (double index = std::floor(low / step); values.empty() || values.back() < high; ++index) {
    values.push_back(index * step);
  }
  return values;
}

Grid grid_over(const DriftingMap& map, const LocalFrame& frame, const MapGridOptions& options) {
  const std::vector<WaterCell>& cells = map.cells().all();
  const Kernel expected = map.expected_kernel();
  const auto extent = [&](auto value, double beyond) {
    const auto [low, high] = std::ranges::minmax(cells, {}, value);
    return std::pair(value(low) - beyond, value(high) + beyond);
  };
  const auto [west, east] =
      extent([](const WaterCell& cell) { return cell.position.east_m; }, expected.horizontal_m);
  const auto [south, north] =
      extent([](const WaterCell& cell) { return cell.position.north_m; }, expected.horizontal_m);
  const auto [top, bottom] =
      extent([](const WaterCell& cell) { return std::max(0.0, cell.depth_m); }, 0);
  const double height_m =
      options.height_m.value_or(std::max(expected.vertical_m / 3, std::ceil((bottom - top) / 50)));
  const double volume = (east - west) * (north - south) * ((bottom - top) / height_m + 2);
  const double size_m = options.size_m.value_or(
      std::max(expected.horizontal_m / 6, std::sqrt(volume / kUsualPoints)));
  if (volume / squared(size_m) > kMostPoints) {
    throw UsageError("that grid has {:.3g} points, and the most is {:.3g}: raise --grid-size",
                     volume / squared(size_m), kMostPoints);
  }
  const LocalPoint middle{(west + east) / 2, (south + north) / 2};
  const GeoPoint centre = frame.to_geo(middle);
  const GeoPoint next = LocalFrame(centre).to_geo({size_m, size_m});
  const auto axis = [&](double centre_deg, double step_deg, double span_m) {
    const double half_deg = span_m / 2 / size_m * step_deg;
    return even_steps(centre_deg - half_deg, centre_deg + half_deg, step_deg);
  };
  Grid grid{
      even_steps(top, bottom, height_m),
      axis(centre.latitude, next.latitude - centre.latitude, north - south),
      axis(centre.longitude, std::remainder(next.longitude - centre.longitude, 360), east - west)};
  for (const double latitude : grid.latitudes) {
    for (const double longitude : grid.longitudes) {
      grid.columns.push_back(frame.to_local({latitude, longitude}));
    }
  }
  return grid;
}

std::vector<Gaussian> sample(const DriftingMap& map, int channel, const Grid& grid,
                             Progress& progress) {
  std::vector<Gaussian> field(grid.depths_m.size() * grid.columns.size());
  for (std::size_t level = 0; level < grid.depths_m.size(); ++level) {
    progress.update("Mapping " + map.channels()[channel], level, grid.depths_m.size());
    progress.throw_if_cancelled();
    tbb::parallel_for(std::size_t{0}, grid.columns.size(), [&](std::size_t column) {
      field[level * grid.columns.size() + column] =
          map.at(channel, grid.columns[column], grid.depths_m[level]);
    });
  }
  return field;
}

template <class Statistic>
std::vector<float> values_of(const std::vector<Gaussian>& field, Statistic statistic) {
  std::vector<float> values(field.size());
  std::ranges::transform(field, values.begin(), statistic);
  return values;
}

double sd_of(Gaussian value) { return std::sqrt(value.variance); }

void write_axes(const NetcdfFile& file, const Grid& grid, UnixTime time) {
  const auto axis = [&](const char* name, const std::vector<double>& values, const char* units) {
    file.add_dimension(name, values.size());
    const NetcdfVariable variable = file.add_variable(name, NetcdfType::kDouble, {name});
    variable.set("standard_name", name).set("units", units);
    variable.write(values);
    return variable;
  };
  axis("time", {time}, "seconds since 1970-01-01 00:00:00").set("calendar", "standard");
  axis("depth", grid.depths_m, "m").set("positive", "down");
  axis("latitude", grid.latitudes, "degrees_north");
  axis("longitude", grid.longitudes, "degrees_east");
}

void write_classes(const NetcdfFile& file, const Grid& grid, const DriftingMap& map,
                   std::span<const MappedClass> classes, Progress& progress) {
  file.add_dimension("class", classes.size());
  const NetcdfVariable labels = file.add_variable("label", NetcdfType::kText, {"class"});
  labels.set("long_name", "name of the class");
  const auto add = [&](const char* name, const std::vector<std::string>& dimensions,
                       const char* long_name, const char* units) {
    const NetcdfVariable variable = file.add_variable(name, NetcdfType::kFloat, dimensions);
    variable.set("long_name", long_name).set("units", units).set("coordinates", "label");
    return variable;
  };
  const std::vector<std::string> all{"class", "time", "depth", "latitude", "longitude"};
  const auto threshold = add("threshold_per_l", {"class"}, "threshold of the probability", "L-1");
  const auto mean = add("mean_per_l", all, "mean concentration", "L-1");
  const auto sd = add("sd_per_l", all, "standard deviation of the concentration", "L-1");
  const auto log_mean = add("log_mean", all, "mean of ln(organisms per litre)", "1");
  const auto log_sd = add("log_sd", all, "standard deviation of ln(organisms per litre)", "1");
  const auto chance = add("probability", all, "chance of a concentration above the threshold", "1");
  const auto mean_of = [](Gaussian log) { return std::exp(log.mean + log.variance / 2); };
  for (std::size_t index = 0; index < classes.size(); ++index) {
    const auto [channel, threshold_per_l] = classes[index];
    labels.write(std::span(&map.channels()[channel], 1), {{index}, {1}});
    threshold.write(std::span(&threshold_per_l, 1), {{index}, {1}});
    const std::vector<Gaussian> field = sample(map, channel, grid, progress);
    const NetcdfBlock block{
        {index, 0, 0, 0, 0},
        {1, 1, grid.depths_m.size(), grid.latitudes.size(), grid.longitudes.size()}};
    mean.write(values_of(field, mean_of), block);
    sd.write(
        values_of(field,
                  [&](Gaussian log) { return mean_of(log) * std::sqrt(std::expm1(log.variance)); }),
        block);
    log_mean.write(values_of(field, &Gaussian::mean), block);
    log_sd.write(values_of(field, sd_of), block);
    chance.write(values_of(field, [&](Gaussian log) { return chance_above(log, threshold_per_l); }),
                 block);
  }
}

void write_sensor(const NetcdfFile& file, const Grid& grid, const DriftingMap& map,
                  Progress& progress) {
  const std::string& name = map.channels().front();
  const Sensor& sensor = *std::ranges::find(kSensors, name, &Sensor::name);
  const std::vector<Gaussian> field = sample(map, 0, grid, progress);
  const auto write = [&](const std::string& variable_name, const std::string& standard_name,
                         const std::vector<float>& values) {
    const NetcdfVariable variable = file.add_variable(variable_name, NetcdfType::kFloat,
                                                      {"time", "depth", "latitude", "longitude"});
    variable.set("standard_name", standard_name).set("units", sensor.units);
    variable.write(values);
  };
  write(name, sensor.standard_name, values_of(field, &Gaussian::mean));
  write("sd_" + name, fmt::format("{} standard_error", sensor.standard_name),
        values_of(field, sd_of));
}

}  // namespace

void MapGridOptions::declare(Settings& settings) {
  settings.add("grid-size", size_m, "The netCDF grid's step. By default it suits the area")
      .unit("m")
      .range(1, 1e5);
  settings.add("grid-height", height_m, "The same in depth").unit("m").range(0.05, 1000);
}

double chance_above(Gaussian log_per_l, double threshold_per_l) {
  return std::erfc((std::log(threshold_per_l) - log_per_l.mean) /
                   std::sqrt(2 * log_per_l.variance)) /
         2;
}

std::vector<DriftingMap> map_sensors(const Dataset& dataset, const RecordedSurvey& survey,
                                     const MapOptions& options, UnixTime time) {
  std::vector<DriftingMap> maps;
  std::vector<std::tuple<UnixTime, std::size_t, double>> readings;
  for (const Sensor& sensor : kSensors) {
    const SensorSeries series = read_series(dataset, sensor.name);
    for (std::size_t index = 0; index < series.times.size(); ++index) {
      readings.emplace_back(series.times[index], maps.size(), series.values[index]);
    }
    maps.emplace_back(Quantity::kReadings, std::vector<std::string>{sensor.name},
                      survey.frame.origin(), options);
  }
  std::ranges::sort(readings);
  Observer observer(survey.frame, {}, {}, survey.deepest_m);
  SurveyReplay replay(survey, observer);
  for (const auto& [taken, map, value] : readings) {
    if (taken < survey.start() || taken > std::min(time, survey.end())) continue;
    const Whereabouts where = whereabouts_at(dataset, taken);
    if (!where.latitude || !where.longitude || !where.depth_m) continue;
    replay.add_currents_until(taken);
    maps[map].add({taken, survey.frame.to_local({*where.latitude, *where.longitude}),
                   *where.depth_m, 1, std::span(&value, 1)},
                  observer.currents());
  }
  std::erase_if(maps, [](const DriftingMap& map) { return map.cells().size() == 0; });
  tbb::parallel_for(std::size_t{0}, maps.size(), [&](std::size_t index) {
    maps[index].drift_to(std::min(time, survey.end()), observer.currents());
    maps[index].fit_fully(0);
    maps[index].drift_to(time, observer.currents());
  });
  return maps;
}

void write_map_grid(const Path& file, const LocalFrame& frame, const DriftingMap& plankton,
                    std::span<const MappedClass> classes, std::span<const DriftingMap> sensors,
                    const MapGridOptions& options, Progress& progress) {
  const Grid grid = grid_over(plankton, frame, options);
  const NetcdfFile netcdf = NetcdfFile::create(file);
  netcdf.set("Conventions", "CF-1.8")
      .set("title",
           "Plankton concentration, mapped by a Gaussian process that drifts with the water")
      .set("source", fmt::format("fulmar {}", version()));
  write_axes(netcdf, grid, plankton.time());
  write_classes(netcdf, grid, plankton, classes, progress);
  for (const DriftingMap& sensor : sensors) write_sensor(netcdf, grid, sensor, progress);
  netcdf.close();
}

}  // namespace fulmar
