#include <fmt/ranges.h>

#include <algorithm>
#include <list>
#include <set>

#include "fulmar/core/class_names.h"
#include "fulmar/formats/predictions_table.h"
#include "fulmar/infer/model_info.h"
#include "fulmar/jobs/crop_classifier.h"
#include "fulmar/jobs/evaluation/crop_findings.h"
#include "fulmar/store/model_answers.h"

namespace fulmar {
namespace {

// Each image's day, or else its sample, numbered from 0. Empty if there are too few to draw from.
std::vector<int> groups_of(const std::vector<ScoredImage>& images, const ImageSubset& subset) {
  constexpr std::size_t kFewestGroups = 5;
  for (const char* kind : {"day", "sample"}) {
    std::map<std::string, int> numbers;
    std::vector<int> groups;
    groups.reserve(subset.size());
    for (const std::size_t i : subset) {
      groups.push_back(
          numbers.try_emplace(group_name(images[i].origin, kind), numbers.size()).first->second);
    }
    if (numbers.size() >= kFewestGroups && !numbers.contains("")) return groups;
  }
  return {};
}

// A model may have learnt a label as part of a coarser class.
const std::string& as_learnt(const Classifier& model, const std::string& label) {
  const auto merged = model.info().merged.find(class_key(label));
  return merged == model.info().merged.end() ? label : merged->second;
}

class CropEvaluator : public Evaluator {
 public:
  using Evaluator::Evaluator;

  void compare(const EvaluateOptions& options) override {
    seed_ = options.seed;
    facts.clear();
    LabelledCrops& data = runs_.emplace_back(options.data, progress_);
    if (const std::size_t unseen =
            std::erase_if(data.crops, std::mem_fn(&LabelledCrop::inferred))) {
      progress_.note(
          fmt::format("Left out {} objects that were labelled with their cluster, unseen", unseen));
    }
    if (data.crops.empty())
      throw FileError(options.data, "has no labels that were given one by one");
    options.predictions.empty() ? run_model(data, options) : read_table(data, options);
  }

  [[nodiscard]] Findings score(const ImageSubset& subset, FindingsDepth depth) const override {
    std::vector<const JudgedCrop*> crops;
    std::vector<Verdict> verdicts;
    verdicts.reserve(subset.size());
    for (const std::size_t i : subset) verdicts.push_back(crops.emplace_back(&judged_[i])->verdict);
    const ClassificationScores scores =
        score_classification(verdicts, classes_.count(), seed_, groups_of(images, subset));
    Findings findings{{{"accuracy", scores.accuracy},
                       {"balanced_accuracy", scores.balanced_accuracy},
                       {"macro_f1", scores.macro_f1},
                       {"ece", scores.ece.value_or(Score{NAN, NAN, NAN})}}};
    if (depth != FindingsDepth::kScores) {
      describe_crops(crops, classes_, scores, depth == FindingsDepth::kPictures, findings);
    }
    return findings;
  }

 private:
  std::vector<Chosen> choose_crops(const LabelledCrops& data, const EvaluateOptions& options) {
    std::vector<ImageOnOffer> offered;
    offered.reserve(data.crops.size());
    for (const LabelledCrop& crop : data.crops) {
      offered.push_back({crop.split, &crop.origin, [&] { return data.read(crop); }});
    }
    return choose(offered, options);
  }

  std::vector<int> numbers_of(const std::vector<std::string>& names) {
    std::vector<int> numbers(names.size());
    std::ranges::transform(names, numbers.begin(),
                           [&](const auto& name) { return classes_.of(name); });
    return numbers;
  }

  JudgedCrop& add(const LabelledCrops& data, const Chosen& chosen, const std::string& truth) {
    images.push_back(chosen.image);
    return judged_.emplace_back(&data, &data.crops[chosen.position], Verdict{classes_.of(truth)});
  }

  void set_probabilities(JudgedCrop& crop, const std::vector<int>& numbers,
                         const std::vector<float>& probabilities) const {
    if (numbers.empty()) return;
    crop.probabilities.resize(classes_.count());
    for (std::size_t i = 0; i < numbers.size(); ++i)
      crop.probabilities[numbers[i]] = probabilities[i];
    crop.is_learnt = std::ranges::count(numbers, crop.verdict.truth) > 0;
  }

  void check_classes(const LabelledCrops& data, const std::vector<Chosen>& chosen,
                     const Classifier& model, const Path& file) {
    std::set<std::string> known;
    for (const std::string& name : model.classes()) known.insert(class_key(name));
    std::set<std::string> strange;
    std::size_t hopeless = 0;
    for (const Chosen& one : chosen) {
      const std::string& label = data.crops[one.position].label;
      if (known.contains(class_key(as_learnt(model, label)))) continue;
      strange.insert(label);
      ++hopeless;
    }
    if (hopeless == chosen.size() && record.folds == 0) {
      throw FileError(file, "has none of the classes of the model {}: {}", model.name(),
                      fmt::join(model.classes(), ", "));
    }
    if (hopeless > 0) {
      warn(fmt::format("{} images count as mistakes, as the model never learnt their class: {}",
                       hopeless, fmt::join(strange, ", ")));
    }
  }

  void run_model(const LabelledCrops& data, const EvaluateOptions& options) {
    CropClassifier classifier(options.models.empty() ? "" : options.models[0], options.threads,
                              progress_);
    const Classifier& model = classifier.model;
    const ModelInfo& info = model.info();
    metadata = {{"split", info.split}, {"card", info.card}, {"history", info.history}};
    facts.emplace_back("model", model.name());
    const std::vector<Chosen> chosen = choose_crops(data, options);
    check_classes(data, chosen, model, options.data);
    const std::vector<int> numbers = numbers_of(info.classes);
    for (std::size_t first = 0; first < chosen.size(); first += CropClassifier::kStretch) {
      const auto crop_at = [&](std::size_t i) -> const LabelledCrop& {
        return data.crops[chosen[first + i].position];
      };
      const auto results =
          classifier.classify(std::min(CropClassifier::kStretch, chosen.size() - first),
                              [&](std::size_t i) { return data.read(crop_at(i)); });
      for (std::size_t i = 0; i < results.size(); ++i) {
        if (!results[i]) continue;
        const Classification& result = *results[i];
        JudgedCrop& crop = add(data, chosen[first + i], as_learnt(model, crop_at(i).label));
        crop.verdict.predicted = numbers[result.best_class];
        crop.verdict.score = result.score;
        set_probabilities(crop, numbers, result.probabilities);
        if (!result.embedding.empty()) crop.embedding = pack_embedding(result.embedding);
        crop.novelty = result.novelty;
        crop.is_unknown = options.unknowns.is_unknown(result.novelty);
      }
      progress_.update("Classifying", first + results.size(), chosen.size());
    }
    if (classifier.unreadable == chosen.size())
      throw FileError(options.data, "none of its images can be read");
    facts.emplace_back("unreadable", classifier.unreadable);
  }

  void read_table(const LabelledCrops& data, const EvaluateOptions& options) {
    // Against every split, so that a row for a training image is not taken for its namesake.
    const PredictedLabels predictions =
        read_predictions(table_in_file(options.predictions), data.crops);
    const std::vector<Chosen> chosen = choose_crops(data, options);
    for (const Chosen& one : chosen) classes_.of(data.crops[one.position].label);
    const std::vector<int> numbers = numbers_of(predictions.classes);
    std::vector<std::string_view> missing;
    for (const Chosen& one : chosen) {
      JudgedCrop& crop = add(data, one, data.crops[one.position].label);
      const std::optional<PredictedLabel>& predicted = predictions.by_crop[one.position];
      if (!predicted) {
        missing.push_back(crop.crop->name);
        continue;
      }
      crop.verdict.predicted = classes_.of(predicted->label);
      crop.verdict.score = predicted->score;
      set_probabilities(crop, numbers, predicted->probabilities);
      // Only the columns of probabilities tell which classes were learnt.
      if (!numbers.empty()) crop.novelty = predicted->novelty;
      crop.is_unknown = options.unknowns.is_unknown(crop.novelty);
    }
    if (missing.size() == chosen.size()) {
      throw FileError(options.predictions, "names none of the images to score, such as {}",
                      missing[0]);
    }
    if (!missing.empty()) {
      warn(fmt::format("{} images have no prediction and count as mistakes, such as {}",
                       missing.size(), missing[0]));
    }
    facts.emplace_back("without_prediction", missing.size());
  }

  std::uint64_t seed_ = 0;
  std::list<LabelledCrops> runs_;
  ClassNumbers classes_;
  std::vector<JudgedCrop> judged_;
};

}  // namespace

std::unique_ptr<Evaluator> crop_evaluator(Progress& progress) {
  return std::make_unique<CropEvaluator>(progress);
}

}  // namespace fulmar
