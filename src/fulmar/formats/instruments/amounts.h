#pragma once

#include <optional>

#include "fulmar/store/records.h"

namespace fulmar {

// The steps from the sea to the images. A net filters `water_l` into a jar of `concentrate_ml`.
// The catch is split into `split` parts, one part is diluted `dilution` times, and a flow
// instrument images `imaged_ml` of that. An object then stands for
//
//   split x dilution x (concentrate_ml / imaged_ml) / water_l     per litre,
//
// without the bracket on a scanner, and for split x dilution / imaged_ml where water goes straight
// into the instrument. The steps are kept with the sample, so that a sample sheet can supply one
// and leave the others as they were.
struct Amounts {
  std::optional<double> water_l;
  std::optional<double> concentrate_ml;
  std::optional<double> imaged_ml;
  std::optional<double> split = 1;  // Empty if there was one, but it is not known.
  std::optional<double> dilution = 1;
};

[[nodiscard]] Amounts amounts_of(const SampleRecord& sample);

// Sets the sample's volume and subsample fraction, and keeps the steps among its fields.
void set_amounts(SampleRecord& sample, const Amounts& amounts);

// Adds the fields of a JSON object to a sample's own, or replaces them.
void merge_fields(SampleRecord& sample, const std::string& json);

// Empty unless above zero. ZooProcess's 9999, 99999 and 999999 mean "not known" too.
[[nodiscard]] std::optional<double> known_amount(std::optional<double> value);

// "bead" or "blank" if one of the text's words says so, else "ok".
[[nodiscard]] std::string status_by_words(std::string_view text);

}  // namespace fulmar
