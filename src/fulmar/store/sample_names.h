#pragma once

#include "fulmar/store/rows.h"

namespace fulmar {

// The instrument of the samples that `process` makes from frames. Stills have their preset.
inline constexpr std::string_view kCameraInstrument = "camera";

// The first of `wanted`, wanted-2, wanted-3 and so on that `will_do`.
[[nodiscard]] std::string numbered_name(const std::string& wanted, const auto& will_do) {
  std::string name = wanted;
  for (int copy = 2; !will_do(name); ++copy) name = wanted + '-' + std::to_string(copy);
  return name;
}

// The first such name that no sample has.
[[nodiscard]] inline std::string free_sample_name(const Dataset& dataset,
                                                  const std::string& wanted) {
  return numbered_name(wanted, [&](const std::string& name) {
    return !name.empty() && !find_sample(dataset, name);
  });
}

}  // namespace fulmar
