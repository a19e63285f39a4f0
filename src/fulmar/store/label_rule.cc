#include "fulmar/store/label_rule.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "fulmar/core/error.h"
#include "fulmar/core/text.h"
#include "fulmar/store/tags.h"

namespace fulmar {

LabelStatus status_named(std::string_view name) {
  const auto* const found = std::ranges::find(kStatusNames, name);
  if (found == kStatusNames.end()) {
    throw UsageError("\"{}\" is no status; there are {}", name, fmt::join(kStatusNames, ", "));
  }
  return static_cast<LabelStatus>(found - kStatusNames.begin());
}

void ObjectFacts::read_label(Query& query) {
  query.read(label_id, given_taxon);
  given = status_named(query.get<std::string>());
  if (given_taxon == 0 && given != LabelStatus::kDiscarded) given = LabelStatus::kNone;
  inferred = query.get<bool>() && given != LabelStatus::kNone;
}

LiveTaxa::LiveTaxa(const Dataset& dataset) {
  for (Query query(dataset,
                   "SELECT t.id, live.id, live.name FROM taxa t "
                   "JOIN taxa live ON live.id = coalesce(t.merged_into, t.id) ORDER BY t.id");
       query.next();) {
    ids_.resize(query.get<std::size_t>() + 1);
    names_.resize(ids_.size());
    query.read(ids_.back(), names_.back());
  }
}

std::string_view LiveTaxa::name(LabelInForce label) const {
  if (label.taxon != 0) return names_.at(label.taxon);
  return label.status == LabelStatus::kDiscarded ? kUnclassified : name_of(label.status);
}

ObjectSieve::ObjectSieve(const Dataset& dataset, const ObjectFilter& filter,
                         const std::vector<SampleRecord>& samples, bool taxa_below)
    : filter_(filter) {
  for (const SampleRecord& sample : samples) {
    const bool taken =
        water_.takes(sample) && (sample.status == kStatusOk || filter.include_left_out);
    if (taken && (filter.size_from_um || filter.size_to_um) && !sample.pixel_size_um) {
      throw FileError(dataset.file(),
                      "sample {} has no pixel size, so it cannot be filtered by size", sample.name);
    }
    samples_.push_back({taken, sample.pixel_size_um.value_or(NAN)});
  }
  statuses_.fill(filter.statuses.empty());
  statuses_[static_cast<int>(LabelStatus::kDiscarded)] &= filter.include_left_out;
  for (const std::string& name : filter.statuses) {
    statuses_[static_cast<int>(status_named(name))] = true;
  }
  choose_labels(dataset, taxa_below);
  for (const std::string& tag : filter.tags) {
    const std::optional<std::string> name = find_tag(dataset, tag);
    if (!name) {
      throw FileError(dataset.file(), "has no tag \"{}\"; its tags are {}", tag,
                      tag_names(dataset));
    }
    keep_only(objects_tagged(dataset, *name));
  }
  if (!filter.cluster) return;
  std::vector<RowId> ids;
  for (Query query(dataset, "SELECT object_id FROM cluster_members WHERE cluster_id = ? ORDER BY 1",
                   *filter.cluster);
       query.next();) {
    query.read(ids.emplace_back());
  }
  if (ids.empty()) throw FileError(dataset.file(), "has no cluster {}", *filter.cluster);
  keep_only(ids);
}

void ObjectSieve::choose_labels(const Dataset& dataset, bool taxa_below) {
  if (filter_.labels.empty()) return;
  const LiveTaxa live(dataset);
  std::vector<RowId> wanted;
  for (const std::string& label : filter_.labels) {
    bool known = false;
    for (int status = 0; status < std::ssize(kStatusNames); ++status) {
      const LabelInForce bare{static_cast<LabelStatus>(status)};
      if (bare.status != LabelStatus::kDiscarded && bare.status <= LabelStatus::kPredicted)
        continue;
      if (live.name(bare) == to_lower(label)) without_taxon_[status] = known = true;
    }
    for (Query query(dataset, R"(
           WITH RECURSIVE below(id) AS (
             SELECT coalesce(merged_into, id) FROM taxa WHERE class_key(name) = class_key(?)
             UNION SELECT taxa.id FROM taxa JOIN below ON taxa.parent_id = below.id WHERE ?)
           SELECT id FROM below)",
                     label, taxa_below);
         query.next(); known = true) {
      query.read(wanted.emplace_back());
    }
    if (known) continue;
    const auto some = dataset.value<std::string>(
        "SELECT group_concat(name, ', ') FROM (SELECT name FROM taxa ORDER BY name LIMIT 30)");
    throw FileError(dataset.file(), "has no label \"{}\"; its labels include: {}", label,
                    some.value_or("none"));
  }
  std::ranges::sort(wanted);
  for (std::size_t id = 0; id < live.id_count(); ++id) {
    taxa_.push_back(std::ranges::binary_search(wanted, live.id(id)));
  }
}

void ObjectSieve::keep_only(const std::vector<RowId>& ids) {
  std::vector<bool> kept(ids.empty() ? 0 : std::ranges::max(ids) + 1);
  for (const RowId id : ids) kept.at(id) = !ids_ || (id < std::ssize(*ids_) && (*ids_)[id]);
  ids_ = std::move(kept);
}

bool ObjectSieve::takes(const ObjectFacts& facts) const {
  const SampleRule& sample = samples_[facts.sample];
  const auto [status, taxon] = label_in_force(facts, filter_.min_score);
  const bool label_fits =
      taxa_.empty() || (taxon == 0 ? without_taxon_[static_cast<int>(status)]
                                   : taxon < std::ssize(taxa_) && taxa_[taxon] != 0);
  return label_fits && sample.taken && statuses_[static_cast<int>(status)] &&
         (!facts.frame_left_out || filter_.include_left_out) &&
         (status <= LabelStatus::kDubious ||
          is_within(facts.score, filter_.score_from, filter_.score_to)) &&
         is_within(facts.esd_px * sample.pixel_size_um, filter_.size_from_um, filter_.size_to_um) &&
         water_.takes(Whereabouts{facts.time, facts.depth_m}) &&
         (!ids_ || (facts.id < std::ssize(*ids_) && (*ids_)[facts.id]));
}

}  // namespace fulmar
