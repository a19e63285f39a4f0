#include "fulmar/formats/geo_files.h"

#include "testing/testing.h"

namespace fulmar {
namespace {

const std::string kZones = R"({"type": "FeatureCollection", "features": [
  {"type": "Feature", "geometry": {"type": "Point", "coordinates": [10, 63]}},
  {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [
    [[10, 63], [11, 63], [11, 64], [10, 63]], [[10.6, 63.2], [10.8, 63.2], [10.8, 63.4]]]}},
  {"type": "Feature", "geometry": {"type": "MultiPolygon", "coordinates": [
    [[[10.3, 63.1, 0], [10.4, 63.1, 0], [10.4, 63.2, 0]]]]}}]})";

TEST(Zones, HolesAndLaterPolygonsAreKeptOutOf) {
  const Zones zones = parse_zones(kZones);
  EXPECT_EQ(zones.area[2].latitude, 64);
  EXPECT_EQ(zones.area[2].longitude, 11);
  ASSERT_EQ(zones.keep_out.size(), 2);
  EXPECT_EQ(zones.keep_out[1][0].longitude, 10.3);
}

TEST(Zones, RefusesWhatIsNoPolygon) {
  EXPECT_CONTAINS(testing::error_of([] { (void)parse_zones(R"({"type": "LineString"})"); }),
                  "have to be polygons");
  EXPECT_CONTAINS(testing::error_of([] { (void)parse_zones(std::string(100000, '[')); }), "nested");
  testing::fuzz({kZones}, 2000, [](const std::string& text) { (void)parse_zones(text); });
}

}  // namespace
}  // namespace fulmar
