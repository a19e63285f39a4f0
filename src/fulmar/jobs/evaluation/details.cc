#include "fulmar/jobs/evaluation/details.h"

#include <fmt/ranges.h>

#include "fulmar/core/class_names.h"
#include "fulmar/jobs/report/page.h"
#include "fulmar/store/pictures.h"

namespace fulmar {

int ClassNumbers::of(const std::string& name) {
  const auto [entry, is_new] = indices_.try_emplace(class_key(name), count());
  if (is_new) names_.push_back(name);
  return entry->second;
}

std::vector<int> ClassNumbers::in_order_of_name() const {
  std::vector<int> order;
  order.reserve(indices_.size());
  for (const auto& [key, index] : indices_) order.push_back(index);
  return order;
}

void ConfusionCounts::add(std::optional<int> truth, std::optional<int> predicted,
                          std::string_view object) {
  constexpr std::size_t kMostNames = 200;
  Pairing& pairing = pairings_[{truth, predicted}];
  if (++pairing.count <= kMostNames && !object.empty())
    pairing.names.push_back(Cell(object).json());
}

std::string ConfusionCounts::json(const ClassNumbers& classes) const {
  const auto name = [&](std::optional<int> index) {
    return index ? Cell(classes[*index]).json() : "null";
  };
  std::vector<std::string> rows;
  rows.reserve(pairings_.size());
  for (const auto& [pair, pairing] : pairings_) {
    rows.push_back(fmt::format("[{},{},{},[{}]]", name(pair.first), name(pair.second),
                               pairing.count, fmt::join(pairing.names, ",")));
  }
  return fmt::format(R"({{"columns":["truth","predicted","count","names"],"rows":[{}]}})",
                     fmt::join(rows, ","));
}

std::string shrunk_image_url(cv::Mat picture, double side_px) {
  return image_url(shrunk_to(std::move(picture), side_px));
}

}  // namespace fulmar
