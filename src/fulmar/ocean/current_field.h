#pragma once

#include <memory>
#include <vector>

#include "fulmar/core/time.h"
#include "fulmar/ocean/grid.h"

namespace fulmar {

// A part of a field. It always reaches up to the top level.
struct FieldBlock {
  int first_column = 0;
  int columns = 0;
  int first_row = 0;
  int rows = 0;
  int levels = 0;

  [[nodiscard]] std::size_t area() const { return std::size_t(columns) * rows; }
};

// For each node of a block, level by level and row by row, in m/s. NaN where there is no water.
struct FieldValues {
  std::vector<double> u;
  std::vector<double> v;
  std::vector<double> down;      // Empty if the field has none, like the two below.
  std::vector<double> sd;        // Of u and of v.
  std::vector<double> seabed_m;  // One for each column; zero or less on land.
};

// Currents on a grid. Only the part that particles are in is ever read, one time after another.
class CurrentField {
 public:
  virtual ~CurrentField() = default;
  [[nodiscard]] virtual FieldValues read(int time_index, const FieldBlock& block) = 0;

  std::shared_ptr<Grid> grid;
  Axis depths_m;            // A single level stands for every depth.
  Axis times;               // A single time stands for every time.
  bool along_grid = false;  // Whether u and v follow x and y, and not east and north.
};

}  // namespace fulmar
