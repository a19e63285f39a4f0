#pragma once

namespace fulmar {

// TEOS-10's sigma0: the density, less 1000 kg/m3, that this water would have at the surface.
// It takes what a CTD gives: temperature in place (ITS-90) and practical salinity. Sea salt is
// taken to have its reference composition, which is up to 0.02 kg/m3 light in the deep Pacific.
[[nodiscard]] double potential_density_anomaly_kg_m3(double temperature_c, double salinity_psu,
                                                     double depth_m);

}  // namespace fulmar
