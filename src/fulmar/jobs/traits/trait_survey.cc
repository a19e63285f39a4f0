#include "fulmar/jobs/traits/trait_survey.h"

#include <fmt/ranges.h>
#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <opencv2/core/utility.hpp>

#include "fulmar/ecology/corrected_abundance.h"
#include "fulmar/formats/trait_equations.h"
#include "fulmar/jobs/threads.h"
#include "fulmar/jobs/traits/stored_shape.h"
#include "fulmar/store/readings.h"
#include "fulmar/store/rows.h"
#include "fulmar/store/taxonomy.h"

namespace fulmar {
namespace {

constexpr std::size_t kBatch = 1024;
constexpr double kTemperatureGapS = 600;

bool lacks_a_pixel_size(const Survey& survey) {
  return std::ranges::any_of(
      survey.samples(), [](const SurveySample& sample) { return !sample.record.pixel_size_um; });
}

}  // namespace

struct TraitSurvey::Task {
  Sighting sighting;
  SelectedObject object;
  const Dataset* dataset = nullptr;
  const EquationSet::Plan* plan = nullptr;
  const Swimmers* swimmers = nullptr;  // Only if its body is to be measured.
  TraitEffort effort = TraitEffort::kAll;
  bool needs_temperature = false;
  TraitRow row;
};

TraitSurvey::TraitSurvey(Survey& survey, TraitOptions options, Progress& progress)
    : survey_(survey),
      options_(std::move(options)),
      progress_(progress),
      with_pixels_(lacks_a_pixel_size(survey)),
      equations_(load_trait_equations(options_.equations), columns_) {
  std::ranges::copy(equations_.traits(), std::back_inserter(columns_));
  for (const std::string& name : columns_) {
    if (std::ranges::count(columns_, name) > 1) {
      throw UsageError("two traits are called {}; give the length, angle or part another name",
                       name);
    }
  }
  for (const Dataset& dataset : survey.datasets()) {
    const TaxonTree tree(dataset);
    for (const auto& [id, taxon] : tree.taxa()) {
      std::vector<std::string> names;
      for (const TaxonRecord* step : tree.lineage(id)) names.push_back(step->name);
      std::vector<std::string>& known = lineages_[taxon.name];
      if (names.size() > known.size()) known = std::move(names);
    }
  }
}

std::vector<std::string> TraitSurvey::measured_columns() const {
  TraitList list;
  TraitRow row;
  StoredShape().list_size(list);
  StoredShape().list_form(list);
  Movement().list(list);
  parts_.list(nullptr, 0, list);
  keypoints_.list(nullptr, nullptr, {}, list, row);
  list.add("temperature_c", std::nullopt);
  return list.names(with_pixels_);
}

std::size_t TraitSurvey::column(std::string_view name) const {
  const auto found = std::ranges::find(columns_, name);
  if (found == columns_.end()) {
    throw UsageError("there is no trait \"{}\"; there are: {}", name, fmt::join(columns_, ", "));
  }
  return found - columns_.begin();
}

TraitEffort TraitSurvey::effort_for(const std::vector<std::string>& names) const {
  const auto is_within = [&](std::size_t at, const char* first, const char* last) {
    return at >= column(first) && at <= column(last);
  };
  TraitEffort effort = TraitEffort::kSize;
  for (const std::string& name : names) {
    const std::size_t at = column(name);
    if (at < kSizeColumns) continue;
    if (!is_within(at, "elongation", "pieces") && !is_within(at, "transparency", "saturation"))
      return TraitEffort::kAll;
    effort = TraitEffort::kOutline;
  }
  return names.empty() ? TraitEffort::kAll : effort;
}

std::vector<std::string> TraitSurvey::lineage(const std::string& label) const {
  const auto found = lineages_.find(label);
  return found == lineages_.end() ? std::vector{label} : found->second;
}

const EquationSet::Plan& TraitSurvey::plan_for(const std::string& label) {
  const auto [entry, is_new] = plans_.try_emplace(label);
  if (is_new) {
    // A sac is no copepod, and would otherwise be weighed as one.
    entry->second = equations_.plan_for(
        parts_.is_sac(label) ? std::vector{std::string(kLipidSac)}
                             : lineage(options_.taxon.empty() ? label : options_.taxon));
  }
  return entry->second;
}

std::optional<double> TraitSurvey::temperature_at(const Dataset& dataset,
                                                  const SelectedObject& object) const {
  std::optional<double> measured;
  if (object.where.time)
    measured = reading_at(dataset, "temperature_c", *object.where.time, kTemperatureGapS);
  if (!measured && object.sample->extra.find("sheet_temperature_c") != std::string::npos) {
    measured = dataset.value<double>(
        "SELECT value FROM json_each(?) WHERE key = 'sheet_temperature_c' AND type IN ('real', "
        "'integer')",
        object.sample->extra);
  }
  return measured ? measured : options_.temperature_c;
}

void TraitSurvey::measure(const Dataset& dataset, Task& task) const {
  const SelectedObject& object = task.object;
  TraitRow& row = task.row;
  const std::optional<double> pixel_size_um = object.sample->pixel_size_um;
  if (!pixel_size_um) row.explain("no pixel size");
  const ObjectDetails details = read_details(dataset, object.id);
  const bool has_body = task.swimmers != nullptr;
  const std::optional<MeasureOptions> form = has_body || task.effort == TraitEffort::kOutline
                                                 ? std::optional(MeasureOptions{has_body})
                                                 : std::nullopt;
  const StoredShape shape = measure_stored(dataset, object, details.mask, form, options_, row);
  const MeasuredTraits* traits = shape.traits ? &*shape.traits : nullptr;
  TraitList list;
  shape.list_size(list);
  shape.list_form(list);
  (has_body ? task.swimmers->movement_of(dataset, object, traits, row) : Movement()).list(list);
  parts_.list(&dataset, object.id, list);
  keypoints_.list(&dataset, &object, details, list, row);
  list.add("temperature_c",
           task.needs_temperature ? temperature_at(dataset, object) : std::nullopt);
  row.numbers = list.numbers(pixel_size_um, with_pixels_);
  if (task.effort == TraitEffort::kMass || task.effort == TraitEffort::kAll)
    infer(task, traits != nullptr ? traits->body->cells : 1, row);
  row.numbers.resize(columns_.size(), NAN);
}

void TraitSurvey::infer(const Task& task, double cells, TraitRow& row) const {
  const std::vector<InferredTrait> inferred =
      equations_.infer(*task.plan, row.numbers, cells, row.numbers[temperature_column_]);
  for (std::size_t index = 0; index < inferred.size(); ++index) {
    const auto& [value, equation, reason] = inferred[index];
    row.numbers.push_back(value);
    if (task.effort != TraitEffort::kAll) continue;
    if (equation != nullptr) {
      row.equations.append(row.equations.empty() ? "" : "; ").append(equation->name);
    } else {
      row.explain(equations_.traits()[index] + ": " + reason);
    }
  }
}

std::vector<double> TraitSurvey::numbers_as(const std::string& label, const TraitRow& row) {
  std::vector<double> numbers = row.numbers;
  const double cells = std::isnan(numbers[cells_column_]) ? 1 : numbers[cells_column_];
  const std::vector<InferredTrait> inferred =
      equations_.infer(plan_for(label), numbers, cells, numbers[temperature_column_]);
  std::ranges::transform(inferred, numbers.end() - std::ssize(inferred), &InferredTrait::value);
  return numbers;
}

// The body and the temperature take time, so they are found only where they are needed.
void TraitSurvey::prepare_for(const EquationSet::Plan& plan, Task& task) {
  const bool is_all = task.effort == TraitEffort::kAll;
  if (!is_all && task.effort != TraitEffort::kMass) return;
  task.needs_temperature |= is_all || plan.needs_temperature;
  const auto is_of_form = [&](std::size_t input) {
    return input >= kSizeColumns && input != sac_area_column_;
  };
  if (is_all || plan.counts_cells || std::ranges::any_of(plan.measured_inputs, is_of_form)) {
    task.swimmers =
        &swimmers_.try_emplace(task.dataset->file(), *task.dataset, options_).first->second;
  }
}

void TraitSurvey::for_each(const Choose& choose, const Visit& visit,
                           const SurveyCorrection* correction) {
  tbb::enumerable_thread_specific<std::map<const Dataset*, Dataset>> connections;
  std::deque<SampleRecord> samples;  // A selection's own last only while it is being visited.
  std::vector<Task> tasks;
  const auto run = [&](std::size_t index) {
    Task& task = tasks[index];
    const auto [own, is_new] = connections.local().try_emplace(task.dataset, task.dataset->file());
    if (is_new) own->second.execute("BEGIN");
    measure(own->second, task);
  };
  const auto finish = [&] {
    progress_.throw_if_cancelled();
    run_on_threads(options_.threads, [&] { tbb::parallel_for(std::size_t{0}, tasks.size(), run); });
    for (const Task& task : tasks) visit(task.sighting, task.object, task.row);
    if (!tasks.empty())
      progress_.update("Measuring", tasks.back().sighting.parcel, survey_.parcels().size());
    tasks.clear();
    samples.clear();
  };
  const auto take = [&](const Sighting& sighting, const SelectedObject& object,
                        const AuditedObject* audited) {
    const TraitEffort effort = choose(sighting, object);
    if (effort == TraitEffort::kSkip) return;
    const Dataset* dataset = survey_.samples()[survey_.parcels()[sighting.parcel].sample].dataset;
    if (tasks.empty() || tasks.back().dataset != dataset || samples.back().id != object.sample_id) {
      samples.push_back(*object.sample);
    }
    Task& task = tasks.emplace_back(sighting, object, dataset, &plan_for(object.label));
    task.object.sample = &samples.back();
    task.effort = effort;
    task.row.audited = audited;
    prepare_for(*task.plan, task);
    if (audited != nullptr) {
      const AbundanceCorrector& corrector = correction->corrector();
      for (const int label : corrector.possible_labels(*audited)) {
        prepare_for(plan_for(corrector.survey().names[label]), task);
      }
    }
    if (tasks.size() == kBatch) finish();
  };
  if (correction == nullptr) {
    survey_.for_each_sighting([&](const Sighting& sighting, const SelectedObject& object) {
      take(sighting, object, nullptr);
    });
  } else {
    correction->for_each_object(
        [&](const Sighting& sighting, const SelectedObject& object, const AuditedObject& audited) {
          take(sighting, object, &audited);
        });
  }
  finish();
}

}  // namespace fulmar
