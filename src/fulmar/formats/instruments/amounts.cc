#include "fulmar/formats/instruments/amounts.h"

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "fulmar/core/text.h"

namespace fulmar {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::pair<const char*, std::optional<double> Amounts::*> kSteps[] = {
    {"water_volume_l", &Amounts::water_l},
    {"concentrate_volume_ml", &Amounts::concentrate_ml},
    {"imaged_volume_ml", &Amounts::imaged_ml},
    {"split_factor", &Amounts::split},
    {"dilution_factor", &Amounts::dilution}};

Json fields_of(const SampleRecord& sample) {
  Json fields = Json::parse(sample.extra, nullptr, false);
  return fields.is_object() ? fields : Json::object();
}

}  // namespace

Amounts amounts_of(const SampleRecord& sample) {
  const Json fields = fields_of(sample);
  Amounts amounts;
  bool has_steps = false;
  for (const auto& [key, step] : kSteps) {
    const auto field = fields.find(key);
    if (field == fields.end()) continue;
    amounts.*step = field->is_number() ? std::optional(field->get<double>()) : std::nullopt;
    has_steps = true;
  }
  if (has_steps) return amounts;
  amounts.water_l = sample.volume_l;
  amounts.split =
      sample.subsample_fraction ? std::optional(1 / *sample.subsample_fraction) : std::nullopt;
  return amounts;
}

void set_amounts(SampleRecord& sample, const Amounts& amounts) {
  const auto& [water_l, concentrate_ml, imaged_ml, split, dilution] = amounts;
  std::optional<double> imaged_share = 1;
  sample.volume_l = water_l;
  if (water_l && concentrate_ml) {
    imaged_share = imaged_ml ? std::optional(*imaged_ml / *concentrate_ml) : std::nullopt;
  } else if (imaged_ml) {
    sample.volume_l = *imaged_ml / 1000;
  }
  sample.subsample_fraction.reset();
  if (imaged_share && split && dilution)
    sample.subsample_fraction = *imaged_share / *split / *dilution;

  Json fields = fields_of(sample);
  for (const auto& [key, step] : kSteps) {
    if (amounts.*step == Amounts().*step) {
      fields.erase(key);
    } else {
      fields[key] = amounts.*step ? Json(*(amounts.*step)) : Json("unknown");
    }
  }
  sample.extra = fields.empty() ? "" : fields.dump();
}

void merge_fields(SampleRecord& sample, const std::string& json) {
  if (json.empty()) return;
  Json fields = fields_of(sample);
  fields.update(Json::parse(json));
  sample.extra = fields.dump();
}

std::optional<double> known_amount(std::optional<double> value) {
  return value > 0 && value != 9999 && value != 99999 && value != 999999 ? value : std::nullopt;
}

std::string status_by_words(std::string_view text) {
  std::string words = to_lower(text);
  std::ranges::replace_if(
      words, [](unsigned char letter) { return std::isalpha(letter) == 0; }, ' ');
  for (const std::string_view word : split(words, ' ')) {
    if (word == "bead" || word == "beads") return "bead";
    if (word == "blank" || word == "blanks") return "blank";
  }
  return std::string(kStatusOk);
}

}  // namespace fulmar
