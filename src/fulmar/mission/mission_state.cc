// A saved mission: the SHA-256 of the rest, then the rest in cereal's binary form.

#include <fmt/ranges.h>

#include <cereal/archives/binary.hpp>
#include <cereal/types/deque.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

#include "fulmar/core/error.h"
#include "fulmar/core/text.h"
#include "fulmar/core/version.h"
#include "fulmar/mission/mission.h"

namespace fulmar {

constexpr std::size_t kDigestLength = 64;

// What the state's meaning depends on. Other settings may change between saving and restoring.
std::string Mission::identity() const {
  return fmt::format("{} {} {} {} {} {}", version(), options_.classes, options_.limits.area,
                     options_.limits.keep_out, options_.limits.turn_radius_m,
                     options_.map.cell_size_m);
}

std::string Mission::save() const {
  std::ostringstream stream;
  cereal::BinaryOutputArchive{stream}(identity(), observer_, course_);
  return sha256(stream.view()).append(stream.view());
}

Mission Mission::restored(std::string_view saved) const {
  if (saved.size() < kDigestLength ||
      sha256(saved.substr(kDigestLength)) != saved.substr(0, kDigestLength)) {
    throw Error("the saved mission is damaged");
  }
  std::istringstream stream{std::string(saved.substr(kDigestLength))};
  cereal::BinaryInputArchive archive(stream);
  std::string saved_identity;
  archive(saved_identity);
  if (saved_identity != identity()) {
    throw Error("the saved mission has other classes, zones, turning radius, cell size or version");
  }
  Mission mission = *this;
  archive(mission.observer_, mission.course_);
  const LocalPolygon& polygon = mission.course_.work_polygon;
  mission.work_area_ = polygon.empty() ? area_ : area_.narrowed(polygon);
  return mission;
}

}  // namespace fulmar
