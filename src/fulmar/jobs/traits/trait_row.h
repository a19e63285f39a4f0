#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

namespace fulmar {

struct AuditedObject;

// One object's traits.
struct TraitRow {
  std::vector<double> numbers;  // One for each column. NaN where it is not known.
  std::string_view biovolume_method;
  std::string_view posture;
  std::string equations;                   // Those that were used.
  std::string reason;                      // Why cells are empty.
  const AuditedObject* audited = nullptr;  // Only of objects that come from a correction.

  void explain(std::string_view why) { reason.append(reason.empty() ? "" : "; ").append(why); }
};

// How a number in pixels becomes one in real units.
enum class TraitUnit { kAsItIs, kLength, kArea, kVolume, kCurvature, kSpeed };

// Takes an object's numbers in the order of the columns. Listing the traits of no object at all
// gives the columns themselves, so names and numbers cannot get out of step.
class TraitList {
 public:
  struct Entry {
    std::string_view stem;  // The name without its unit. Outlives the list.
    TraitUnit unit;
    double value;
  };

  void add(std::string_view stem, TraitUnit unit, std::optional<double> value) {
    entries_.push_back({stem, unit, value.value_or(NAN)});
  }
  void add(std::string_view name, std::optional<double> value) {
    add(name, TraitUnit::kAsItIs, value);
  }

  // `with_pixels` repeats, at the end and in pixels, all that needs a calibration.
  [[nodiscard]] std::vector<std::string> names(bool with_pixels) const;
  [[nodiscard]] std::vector<double> numbers(std::optional<double> pixel_size_um,
                                            bool with_pixels) const;

 private:
  std::vector<Entry> entries_;
};

}  // namespace fulmar
