#include "fulmar/ocean/logged_field.h"

#include <cmath>

#include "fulmar/core/error.h"

namespace fulmar {
namespace {

constexpr double kReachM = 200e3;
constexpr double kIntervalS = 600;
constexpr double kLongestLogS = 5 * 365 * 86400.0;

class LoggedField : public CurrentField {
 public:
  LoggedField(CurrentHistory history, GeoPoint elsewhere) : history_(std::move(history)) {
    const DvlLog& log = history_.log();
    double reach_m = kReachM;
    for (const DvlReading& reading : log.readings) {
      const double distance = std::hypot(reading.position.east_m, reading.position.north_m);
      if (log.origin && distance < 1e7) reach_m = std::max(reach_m, kReachM + distance);
    }
    const double spacing_m = log.origin ? 200 : 20e3;
    const int half = static_cast<int>(reach_m / spacing_m);
    const Axis axis = Axis::evenly(-half * spacing_m, spacing_m, 2 * half + 1);
    const LocalFrame frame(log.origin.value_or(elsewhere));
    grid = projected_grid(axis, axis,
                          {[frame](GeoPoint place) {
                             const LocalPoint local = frame.to_local(place);
                             return GridPoint{local.east_m, local.north_m};
                           },
                           [frame](GridPoint point) { return frame.to_geo({point.x, point.y}); }});

    std::vector<double> depths{0};
    while (depths.back() < 11000) {
      const bool measured = depths.back() < history_.max_depth_m();
      depths.push_back(depths.back() +
                       (measured ? history_.max_depth_m() / 15 : depths.back() / 2));
    }
    depths_m = Axis(std::move(depths));

    const double span_s = log.readings.back().time - log.readings.front().time;
    if (span_s > kLongestLogS) throw Error("the log's clock spans more than five years");
    times = Axis::evenly(std::floor(log.readings.front().time - kLongestForecastS), kIntervalS,
                         static_cast<int>((span_s + 2 * kLongestForecastS) / kIntervalS) + 2);
  }

  [[nodiscard]] FieldValues read(int time_index, const FieldBlock& block) override {
    const CurrentSnapshot snapshot = history_.at(times[time_index]);
    std::vector<CurrentEstimate> profile;
    profile.reserve(depths_m.size());
    for (int level = 0; level < depths_m.size(); ++level) {
      profile.push_back(snapshot.at(std::nullopt, depths_m[level]));
    }
    // Eddies and shear add up, so eddies are worked out at one level: the best known.
    const auto best = std::ranges::min_element(profile, {}, &CurrentEstimate::sd_m_s);
    const std::size_t nodes = block.area() * block.levels;
    FieldValues values{
        std::vector<double>(nodes), std::vector<double>(nodes), {}, std::vector<double>(nodes)};
    for (std::size_t column = 0; column < block.area(); ++column) {
      const LocalPoint position{grid->x[block.first_column + column % block.columns],
                                grid->y[block.first_row + column / block.columns]};
      const auto [here, sd_here] = history_.log().origin && snapshot.has_detail(position)
                                       ? snapshot.at(position, depths_m[best - profile.begin()])
                                       : *best;
      for (int level = 0; level < block.levels; ++level) {
        const auto [velocity, sd] = profile[level];
        const std::size_t node = level * block.area() + column;
        values.u[node] = velocity.east_m_s + here.east_m_s - best->velocity.east_m_s;
        values.v[node] = velocity.north_m_s + here.north_m_s - best->velocity.north_m_s;
        values.sd[node] = std::sqrt(sd * sd - best->sd_m_s * best->sd_m_s + sd_here * sd_here);
      }
    }
    return values;
  }

 private:
  CurrentHistory history_;
};

}  // namespace

std::unique_ptr<CurrentField> logged_field(CurrentHistory history, GeoPoint elsewhere) {
  return std::make_unique<LoggedField>(std::move(history), elsewhere);
}

}  // namespace fulmar
