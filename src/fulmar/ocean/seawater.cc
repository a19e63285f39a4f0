#include "fulmar/ocean/seawater.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

namespace fulmar {
namespace {

// Row i, column j holds the coefficient of x^i y^j.
using Polynomial = std::array<std::array<double, 8>, 8>;

double evaluate(const Polynomial& coefficients, double x, double y) {
  double sum = 0;
  for (const auto& row : coefficients | std::views::reverse) {
    double inner = 0;
    for (const double coefficient : row | std::views::reverse) inner = inner * y + coefficient;
    sum = sum * x + inner;
  }
  return sum;
}

// Potential enthalpy in J/kg, from TEOS-10's Gibbs function.
constexpr Polynomial kEnthalpy{{
    {61.01362420681071, 168776.46138048015, -2735.2785605119625, 2574.2164453821433,
     -1536.6644434977543, 545.7340497931629, -50.91091728474331, -18.30489878927802},
    {},
    {268.5520265845071, -12019.028203559312, 3734.858026725145, -2046.7671145057618,
     465.28655623826234, -0.6370820302376359, -10.650848542359153},
    {937.2099110620707, 588.1802812170108, 248.39476522971285, -3.871557904936333,
     -2.6268019854268356},
    {-1687.914374187449, 936.3206544460336, -942.7827304544439, 369.4389437509002,
     -33.83664947895248, -9.987880382780322},
    {246.9598888781377},
    {123.59576582457964},
    {-48.5891069025409},
}};

// Density at the surface: Roquet, Madec, McDougall and Barker (2015), Ocean Modelling 90.
constexpr Polynomial kDensity{{
    {801.89615746, 26.010145068, -37.074170417, 21.661789529, -8.3627885467, 0.54048723791,
     -0.19083568888},
    {866.72408165, -65.281885265, 61.548258127, -33.449108469, 11.311538584, 0.48169980163},
    {-1786.4682637, 81.770425108, -60.362551501, 19.717078466, -5.3563304045},
    {2037.5295546, -56.888046321, 29.130021253, -3.1742946532},
    {-1284.9161071, 17.681814114, -5.4723692739},
    {432.27585684, -1.9193502195},
    {-60.579916612},
}};

// Takes out the warmth of compression, by TEOS-10's polynomial approximation.
double potential_temperature_c(double t, double salinity_psu, double dbar) {
  return t + dbar * (8.65483913395442e-6 - salinity_psu * 1.41636299744881e-6 -
                     dbar * 7.38286467135737e-9 +
                     t * (-8.38241357039698e-6 + salinity_psu * 2.83933368585534e-8 +
                          t * 1.77803965218656e-8 + dbar * 1.71155619208233e-10));
}

}  // namespace

double potential_density_anomaly_kg_m3(double temperature_c, double salinity_psu, double depth_m) {
  constexpr double grams_per_psu = 35.16504 / 35;
  constexpr double heat_capacity_j_kg_k = 3991.86795711963;
  constexpr double dbar_per_m = 1.01;
  const double salinity = std::max(salinity_psu, 0.0);
  const double potential_c = potential_temperature_c(temperature_c, salinity, depth_m * dbar_per_m);
  const double conservative_c =
      evaluate(kEnthalpy, std::sqrt(salinity / 40), potential_c / 40) / heat_capacity_j_kg_k;
  return evaluate(kDensity, std::sqrt((salinity + 32 / grams_per_psu) / 40), conservative_c / 40) -
         1000;
}

}  // namespace fulmar
