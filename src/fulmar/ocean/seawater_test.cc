#include "fulmar/ocean/seawater.h"

#include <array>

#include "testing/testing.h"

namespace fulmar {
namespace {

// From the exact Gibbs function in Python's gsw: rho_t_exact(SR, pt0_from_t(SR, t, p), 0) - 1000.
TEST(Seawater, MatchesTheTeos10Toolbox) {
  const std::vector<std::array<double, 4>> cases{
      {10, 35, 0, 26.95411},           {-1.8, 34, 20, 27.37084},    {29, 36.5, 5, 23.19110},
      {19.7225, 33.4538, 2, 23.65992}, {4, 0, 10, -0.02513},        {14, 7, 3, 4.64638},
      {6.5, 31, 150, 24.33541},        {3.5, 34.9, 1000, 27.76489}, {1.5, 34.7, 4000, 27.79324},
      {25, 40, 300, 27.14562},
  };
  for (const auto& [temperature_c, salinity_psu, depth_m, expected] : cases) {
    EXPECT_NEAR(potential_density_anomaly_kg_m3(temperature_c, salinity_psu, depth_m), expected,
                0.002);
  }
}

}  // namespace
}  // namespace fulmar
