#include "fulmar/store/survey_correction.h"

#include <algorithm>

#include "fulmar/ecology/corrected_abundance.h"
#include "fulmar/store/object_scan.h"
#include "fulmar/store/subsample.h"
#include "fulmar/store/tracked_individuals.h"

namespace fulmar {
namespace {

constexpr std::string_view kDiscarded = "discarded";

// Other water informs the model too. Other sizes do not: they are mistaken in other ways.
ObjectFilter audited_among(const ObjectFilter& asked) {
  ObjectFilter filter{.statuses = {kStatusNames.begin(), kStatusNames.end()},
                      .size_from_um = asked.size_from_um,
                      .size_to_um = asked.size_to_um};
  if (asked.size_from_um || asked.size_to_um) filter.samples = asked.samples;
  return filter;
}

// Adds one dataset's objects and draws to an AuditedSurvey.
class DatasetAudit {
 public:
  DatasetAudit(Survey& survey, std::size_t dataset, const SubsampleDesign& design,
               AuditedSurvey& audited)
      : survey_(survey), index_(dataset), audited_(audited) {
    std::map<std::string, std::pair<int, int>> draws;  // Its number, and its cells so far.
    std::vector<std::pair<int, int>> cells;            // Draw, and number within it.
    for (const SubsampleCell& cell : design.cells) {
      const auto [draw, is_new] = draws.try_emplace(cell.draw, audited.groups.size(), 0);
      if (is_new) audited.groups.emplace_back();
      cells.emplace_back(draw->second.first, cell.covered ? draw->second.second++ : -1);
      answers_.insert(answers_.end(), cell.answered.begin(), cell.answered.end());
    }
    std::ranges::sort(answers_);
    std::map<std::tuple<int, std::string, bool>, int> groups;
    for (const auto& [id, stratum] : design.strata) {
      const auto [draw, cell] = cells[stratum.cell];
      std::vector<PredictedGroup>& own = audited.groups[draw];
      const auto [group, is_new] =
          groups.try_emplace({draw, stratum.predicted, stratum.sure}, own.size());
      if (is_new) {
        const auto name_now = survey.datasets()[dataset].value<std::string>(
            "SELECT live.name FROM taxa t JOIN taxa live ON live.id = t.merged_into WHERE t.name = "
            "?",
            stratum.predicted);
        own.push_back({label_number(name_now.value_or(stratum.predicted)),
                       stratum.predicted != kUnclassified && stratum.predicted != kUnknownLabel});
      }
      strata_[id] = {.cell = cell, .draw = draw, .group = group->second};
    }
  }

  // Returns each one's id and place.
  std::vector<std::pair<RowId, std::size_t>> add_objects() {
    const Dataset& dataset = survey_.datasets()[index_];
    members_ = read_stratum_members(dataset);
    individuals_.emplace(dataset, index_);
    scan_objects(
        dataset, audited_among(survey_.options().filter), ObjectFields::kForCounting,
        [&](const SelectedObject& object, const ObjectFacts& facts) { add(object, facts); });
    // Objects that were picked by eye say nothing about the others. But where people have seen a
    // whole sample or stratum, there are no others.
    constexpr int kSmallestWhole = 10;
    for (const auto& [place, sample, stratum] : seen_) {
      const SeenTally& whole = by_stratum_[stratum];
      audited_.objects[place].is_certain |=
          by_sample_[sample].unseen == 0 || (whole.unseen == 0 && whole.objects >= kSmallestWhole);
    }
    std::ranges::sort(places_);
    return std::move(places_);
  }

 private:
  struct SeenTally {
    std::int64_t objects = 0;
    std::int64_t unseen = 0;
  };

  int label_number(std::string_view name) {
    if (const auto known = labels_.find(name); known != labels_.end()) return known->second;
    audited_.shown_as.push_back(survey_.shown_label(index_, name));
    audited_.names.emplace_back(name);
    return labels_[std::string(name)] = audited_.shown_as.size() - 1;
  }

  void add(const SelectedObject& object, const ObjectFacts& facts) {
    const auto member = std::ranges::lower_bound(members_, std::pair(object.id, RowId{0}));
    const RowId stratum =
        member != members_.end() && member->first == object.id ? member->second : 0;
    AuditedObject audited = strata_[stratum];
    const std::optional<Sighting> sighting = survey_.place(index_, object);
    audited.in_survey = sighting.has_value();
    if (!audited.in_survey && audited.cell < 0) return;
    audited.sighting = sighting.value_or(Sighting());
    audited.sighting.label = label_number(object.status == kDiscarded ? kDiscarded : object.label);
    audited.log_diameter = std::log(survey_.diameter(object).value_or(NAN));
    audited.sighting.validated &= facts.seen();
    if (sighting && survey_.parcels()[sighting->parcel].frame != 0) {
      audited.sighting.individual = individuals_->of(object);
    }
    const bool is_settled = facts.seen() || object.status == kTooSmall;
    audited.is_seen = facts.seen();
    audited.is_answer = facts.seen() && std::ranges::binary_search(answers_, object.id);
    audited.is_certain = audited.cell < 0 ? is_settled : audited.is_answer;
    for (SeenTally* tally : {&by_sample_[object.sample_id], &by_stratum_[stratum]}) {
      ++tally->objects;
      tally->unseen += !is_settled;
    }
    if (facts.seen() && !audited.is_certain) {
      seen_.emplace_back(audited_.objects.size(), object.sample_id, stratum);
    }
    if (audited.in_survey) places_.emplace_back(object.id, audited_.objects.size());
    audited_.objects.push_back(audited);
  }

  Survey& survey_;
  std::size_t index_;
  AuditedSurvey& audited_;
  std::map<std::string, int, std::less<>> labels_;
  std::unordered_map<RowId, AuditedObject> strata_;  // What their members have in common.
  std::vector<std::pair<RowId, RowId>> members_;
  std::vector<RowId> answers_;
  std::vector<std::pair<RowId, std::size_t>> places_;
  std::optional<TrackedIndividuals> individuals_;
  std::unordered_map<RowId, SeenTally> by_sample_, by_stratum_;
  std::vector<std::tuple<std::size_t, RowId, RowId>> seen_;  // Place, sample and stratum.
};

}  // namespace

SurveyCorrection::SurveyCorrection(Survey& survey) : survey_(survey) {
  const ObjectFilter& filter = survey.options().filter;
  if (survey.options().uncorrected || !filter.statuses.empty() || filter.score_from ||
      filter.score_to || filter.min_score > 0 || !filter.tags.empty() || filter.cluster) {
    return;
  }
  std::vector<SubsampleDesign> designs;
  bool covers = false;
  for (const Dataset& dataset : survey.datasets()) {
    covers |= std::ranges::any_of(designs.emplace_back(read_design(dataset)).cells,
                                  &SubsampleCell::covered);
  }
  if (!covers) return;
  AuditedSurvey audited{.linger = survey.linger()};
  for (std::size_t index = 0; index < designs.size(); ++index) {
    places_.push_back(DatasetAudit(survey, index, designs[index], audited).add_objects());
  }
  corrector_ = std::make_shared<AbundanceCorrector>(std::move(audited));
}

void SurveyCorrection::apply(ConcentrationTally& tally) const {
  if (corrector_) corrector_->correct(tally);
}

void SurveyCorrection::for_each_object(const Visit& visit) const {
  const AuditedSurvey& audited = corrector_->survey();
  const auto is_shown = [&](int label) { return audited.shown_as[label].has_value(); };
  for (std::size_t index = 0; index < places_.size(); ++index) {
    const auto offer = [&](const SelectedObject& object) {
      const auto place =
          std::ranges::lower_bound(places_[index], std::pair(object.id, std::size_t{0}));
      if (place == places_[index].end() || place->first != object.id) return;
      const AuditedObject& found = audited.objects[place->second];
      if (!is_shown(found.sighting.label) &&
          std::ranges::none_of(corrector_->possible_labels(found), is_shown))
        return;
      Sighting sighting = found.sighting;
      sighting.label = audited.shown_as[sighting.label].value_or(kLabelNotShown);
      visit(sighting, object, found);
    };
    select_objects(survey_.datasets()[index], audited_among(survey_.options().filter), offer);
  }
}

}  // namespace fulmar
