#include "fulmar/formats/cf/land.h"

#include <algorithm>
#include <cmath>

#include "fulmar/core/text.h"

namespace fulmar::cf {
namespace {

// Empty if the variable is not a mask.
std::optional<bool> one_means_land(const NetcdfVariable& variable) {
  const std::string standard_name = variable.text("standard_name");
  if (is_one_of(standard_name, {"land_binary_mask", "sea_binary_mask"})) {
    return standard_name.starts_with("land");
  }
  if (!is_one_of(variable.name(), {"mask_rho", "mask", "sea_mask", "land_mask"}))
    return std::nullopt;
  const std::string zero = to_lower(variable.text("option_0") + variable.text("flag_meanings"));
  if (zero.empty()) return is_one_of(variable.name(), {"land_mask"});
  return zero.starts_with("land") == (variable.number("flag_values").value_or(0) != 0);
}

}  // namespace

Land::Land(const NetcdfFile& file, const Array& nodes, const Array& u, const Array& v,
           int top_level)
    : rows_(nodes.size(kRow)), columns_(nodes.size(kColumn)) {
  for (const NetcdfVariable& variable : file.variables()) {
    const auto inverted = one_means_land(variable);
    if (!inverted) continue;
    const Array mask(file, variable);
    if (!mask.shares_plane(nodes)) continue;
    for (const double value :
         mask.read({{{0}, {top_level}, first_indices(rows_), first_indices(columns_)}})) {
      // A mask may have its zeros as fill.
      dry_.push_back((value > 0.5) == *inverted);
    }
    return;
  }
  if (u.shares_plane(v)) find_zeros(u, v, top_level);
}

// A point or a line of still water is part of a flow, and a field that is all still is no desert.
// So land takes whole cells of zeros, at the first time and the last, in a file with no other land.
void Land::find_zeros(const Array& u, const Array& v, int top_level) {
  std::vector<bool> still(std::size_t(rows_) * columns_, true);
  for (const int time : {0, u.size(kTime) - 1}) {
    for (const Array* component : {&u, &v}) {
      const std::vector<double> values =
          component->read({{{time}, {top_level}, first_indices(rows_), first_indices(columns_)}});
      for (std::size_t node = 0; node < values.size(); ++node) {
        if (std::isnan(values[node])) return;
        if (values[node] != 0) still[node] = false;
      }
    }
  }
  if (std::ranges::count(still, false) == 0) return;
  dry_.resize(still.size());
  for (std::size_t node = 0; node + columns_ + 1 < still.size(); ++node) {
    const std::array corners{node, node + 1, node + columns_, node + columns_ + 1};
    if ((node + 1) % columns_ == 0) continue;
    if (!std::ranges::all_of(corners, [&](std::size_t corner) -> bool { return still[corner]; }))
      continue;
    for (const std::size_t corner : corners) dry_[corner] = true;
    is_zeros_ = true;
  }
}

}  // namespace fulmar::cf
