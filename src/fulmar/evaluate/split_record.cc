#include "fulmar/evaluate/split_record.h"

#include <algorithm>
#include <numeric>

#include "fulmar/core/checked_json.h"
#include "fulmar/core/dump_json.h"
#include "fulmar/core/error.h"

namespace fulmar {
namespace {

using Json = CheckedJson;
using Fingerprints = std::vector<std::uint64_t>;

// The steps between sorted fingerprints have fewer digits than they do.
Fingerprints steps_of(Fingerprints values) {
  std::adjacent_difference(values.begin(), values.end(), values.begin());
  return values;
}

Fingerprints sums_of(Fingerprints steps) {
  std::partial_sum(steps.begin(), steps.end(), steps.begin());
  std::ranges::sort(steps);
  return steps;
}

}  // namespace

std::string to_json(const SplitRecord& record) {
  return dump_json(Json({{"summary", record.summary},
                         {"trained", steps_of(record.trained)},
                         {"tested", steps_of(record.tested)},
                         {"in_domain", steps_of(record.in_domain)},
                         {"kinds", record.domain.kinds},
                         {"groups", record.domain.groups},
                         {"folds", record.folds},
                         {"fold_name", record.fold_name}}));
}

SplitRecord split_record_from_json(std::string_view text) try {
  if (text.empty()) return {};
  const Json all = Json::parse(text);
  return {all.at("summary"),
          sums_of(all.at("trained")),
          sums_of(all.at("tested")),
          sums_of(all.at("in_domain")),
          {all.at("kinds"), all.at("groups")},
          all.at("folds"),
          all.at("fold_name")};
} catch (const Json::exception& error) {
  throw Error("the record of its split is damaged ({})", error.what());
}

}  // namespace fulmar
