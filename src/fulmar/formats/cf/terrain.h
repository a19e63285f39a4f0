#pragma once

#include "fulmar/formats/cf/layout.h"
#include "fulmar/ocean/axis.h"

namespace fulmar::cf {

// Levels that follow the seabed, as in ROMS. Their values are interpolated to fixed depths below
// the moving surface, so that one kind of field serves every model.
class TerrainLevels {
 public:
  // Empty if the array has levels of fixed depth. Throws Error if the file lacks a term.
  [[nodiscard]] static std::optional<TerrainLevels> find(const NetcdfFile& file,
                                                         const Array& array);

  // The file's index of each level, from the top.
  [[nodiscard]] const std::vector<int>& order() const { return order_; }
  // Depths close enough together to lose next to nothing, down to the deepest seabed.
  [[nodiscard]] Axis fixed_depths_m(const Array::Indices& plane) const;

  struct Water {
    std::vector<double> seabed_m;  // Below the surface, for each column.
    std::vector<double> level_m;   // For each level and column.
  };
  [[nodiscard]] Water water(const Array::Indices& columns) const;

  // Linear between levels, and constant beyond them.
  [[nodiscard]] static std::vector<double> to_fixed(const std::vector<double>& values,
                                                    const Water& water, const Axis& depths_m,
                                                    int levels);

 private:
  explicit TerrainLevels(Array bottom) : bottom_(std::move(bottom)) {}

  Array bottom_;
  std::optional<Array> surface_;
  int transform_ = 2;
  double critical_m_ = 0;
  std::vector<int> order_;
  std::vector<double> s_;  // From the top, like the stretching.
  std::vector<double> stretching_;
};

}  // namespace fulmar::cf
