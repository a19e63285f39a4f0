#pragma once

#include <array>
#include <initializer_list>
#include <string_view>

#include "fulmar/formats/netcdf.h"

// Which variable is which in an ocean model's file, and which of its dimensions is which.

namespace fulmar::cf {

enum Direction { kTime, kDepth, kRow, kColumn };

using Names = std::initializer_list<std::string_view>;

[[nodiscard]] bool is_one_of(std::string_view text, Names names);  // In any letter case.

// The first of the standard names that a variable has; else the first of the plain names that one
// without a standard name has. Of several, the one with most dimensions.
[[nodiscard]] std::optional<NetcdfVariable> find_variable(const NetcdfFile& file,
                                                          Names standard_names, Names names = {});

[[nodiscard]] bool is_longitude(const NetcdfVariable& variable);
[[nodiscard]] bool is_latitude(const NetcdfVariable& variable);

// A variable, seen as time, depth, row and column whatever its own order.
class Array {
 public:
  // Throws FileError for a dimension that is none of the four and longer than one.
  Array(const NetcdfFile& file, NetcdfVariable variable);

  [[nodiscard]] const NetcdfVariable& variable() const { return variable_; }
  // One, an empty name and no coordinate, in a direction that the variable lacks.
  [[nodiscard]] int size(Direction direction) const { return sizes_[direction]; }
  [[nodiscard]] const std::string& dimension(Direction direction) const {
    return names_[direction];
  }
  [[nodiscard]] const std::optional<NetcdfVariable>& coordinate(Direction direction) const {
    return coordinates_[direction];
  }
  [[nodiscard]] bool shares_plane(const Array& other) const {
    return names_[kRow] == other.names_[kRow] && names_[kColumn] == other.names_[kColumn];
  }

  // Every combination of these indices, the column running fastest. One beyond the end is the last.
  using Indices = std::array<std::vector<int>, 4>;
  [[nodiscard]] std::vector<double> read(Indices indices) const;

 private:
  NetcdfVariable variable_;
  std::array<int, 4> positions_{-1, -1, -1, -1};
  std::array<int, 4> sizes_{1, 1, 1, 1};
  std::array<std::string, 4> names_;
  std::array<std::optional<NetcdfVariable>, 4> coordinates_;
};

[[nodiscard]] std::vector<int> first_indices(int count);

// Sorts an axis that descends, and gives the file's index of each of its nodes.
[[nodiscard]] std::vector<int> make_ascending(std::vector<double>& values);

// The factor to metres, or to metres a second. Throws FileError for unknown units.
[[nodiscard]] double length_unit(const NetcdfVariable& variable);
[[nodiscard]] double speed_unit(const NetcdfVariable& variable);

}  // namespace fulmar::cf
