#include "fulmar/ocean/axis.h"

#include <cmath>

#include "fulmar/core/error.h"

namespace fulmar {

Axis::Axis(std::vector<double> nodes) : nodes_(std::move(nodes)) {
  if (nodes_.empty()) throw Error("it has no values");
  for (int node = 0; node < size(); ++node) {
    if (!std::isfinite(nodes_[node]) || (node > 0 && nodes_[node] <= nodes_[node - 1])) {
      throw Error("its values are missing, repeated or out of order at index {}", node);
    }
  }
  first_ = front();
  if (size() == 1) return;
  const double span = back() - front();
  per_unit_ = (size() - 1) / span;
  bool even = true;
  for (int node = 0; node < size(); ++node) even &= std::abs(index_of(nodes_[node]) - node) < 1e-9;
  if (even) return;

  const int buckets = std::max(4 * size(), 2048);
  per_unit_ = buckets / span;
  last_bucket_ = buckets - 1;
  for (int cell = 0; cell + 1 < size(); ++cell) {
    inverse_widths_.push_back(1 / (nodes_[cell + 1] - nodes_[cell]));
    while (std::ssize(cell_of_bucket_) <= (nodes_[cell + 1] - first_) * per_unit_) {
      cell_of_bucket_.push_back(cell);
    }
  }
}

Axis Axis::evenly(double first, double spacing, int count) {
  std::vector<double> nodes(count);
  for (int node = 0; node < count; ++node) nodes[node] = first + node * spacing;
  return Axis(std::move(nodes));
}

double Axis::value_at(double index) const {
  if (size() == 1) return first_;
  const int cell = static_cast<int>(std::clamp(index, 0.0, size() - 2.0));
  return nodes_[cell] + (index - cell) * (nodes_[cell + 1] - nodes_[cell]);
}

}  // namespace fulmar
