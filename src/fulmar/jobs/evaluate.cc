#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "fulmar/evaluate/classification.h"
#include "fulmar/formats/predictions_table.h"
#include "fulmar/infer/model_info.h"
#include "fulmar/jobs/crop_classifier.h"
#include "fulmar/jobs/job.h"

namespace fulmar {
namespace {

struct EvaluateOptions {
  Path data;
  Path model;
  Path predictions;
  std::string split;
  bool by_class = false;
  std::optional<int> threads;
  std::uint64_t seed = 0;

  void declare(Settings& settings) {
    settings.add("data", data, "Class folders, or a dataset with validated labels").positional();
    settings.add("model", model, "A model from `train`; by default the bundled one");
    settings.add("predictions", predictions,
                 "Score this table, as `predict` prints it, in place of a model");
    settings.add("split", split, "By default test if the data has it, else val, else all")
        .choices({"train", "val", "test", "all"});
    settings.add("by-class", by_class, "Print precision, recall and F1 for each class");
    settings.add("threads", threads, "By default one for each core").range(1, 1024);
    settings.add("seed", seed, "For the bootstrap intervals");
  }

  [[nodiscard]] bool takes(const LabelledCrop& crop) const {
    return split == "all" || crop.split == split;
  }
};

// Verdicts, with classes numbered as they turn up.
struct Comparison {
  int index_of(const std::string& label) {
    const auto [entry, is_new] = indices.try_emplace(class_key(label), classes.size());
    if (is_new) classes.push_back(label);
    return entry->second;
  }

  std::vector<Verdict> verdicts;
  std::vector<std::string> classes;
  std::map<std::string, int> indices;
};

void choose_split(EvaluateOptions& options, const LabelledCrops& data) {
  if (options.split.empty()) {
    options.split = data.has_split("test") ? "test" : data.has_split("val") ? "val" : "all";
  } else if (options.split != "all" && !data.has_split(options.split)) {
    throw FileError(options.data, "has no {} split", options.split);
  }
}

void check_classes(const std::vector<LabelledCrop>& crops, const Classifier& model,
                   const Path& data, Progress& progress) {
  std::set<std::string> known;
  for (const std::string& name : model.classes()) known.insert(class_key(name));
  std::set<std::string> strange;
  std::size_t hopeless = 0;
  for (const LabelledCrop& crop : crops) {
    if (known.contains(class_key(crop.label))) continue;
    strange.insert(crop.label);
    ++hopeless;
  }
  if (hopeless == crops.size()) {
    throw FileError(data, "has none of the classes of the model {}: {}", model.name(),
                    fmt::join(model.classes(), ", "));
  }
  if (hopeless > 0) {
    progress.warn(
        fmt::format("{} images count as mistakes, as the model never learnt their class: {}",
                    hopeless, fmt::join(strange, ", ")));
  }
}

Comparison compare_with_model(const EvaluateOptions& options, LabelledCrops& data,
                              JobContext& context) {
  std::erase_if(data.crops, [&](const LabelledCrop& crop) { return !options.takes(crop); });
  CropClassifier classifier(options.model, options.threads, context.progress);
  const ModelInfo& info = classifier.model.info();
  check_classes(data.crops, classifier.model, options.data, context.progress);
  std::atomic<bool> familiar = false;
  Comparison comparison;
  for (std::size_t first = 0; first < data.crops.size(); first += CropClassifier::kStretch) {
    const std::span crops = std::span(data.crops).subspan(first);
    const auto results =
        classifier.classify(std::min(CropClassifier::kStretch, crops.size()), [&](std::size_t i) {
          cv::Mat pixels = data.read(crops[i]);
          if (std::ranges::count(info.fingerprints, fingerprint(pixels)) > 0) familiar = true;
          return pixels;
        });
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (!results[i]) continue;
      comparison.verdicts.push_back({comparison.index_of(crops[i].label),
                                     comparison.index_of(info.classes[results[i]->best_class]),
                                     results[i]->score});
    }
    context.progress.update("Classifying", first + results.size(), data.crops.size());
  }
  if (comparison.verdicts.empty()) throw FileError(options.data, "none of its images can be read");
  if (familiar) {
    context.progress.warn(
        "the model was trained on some of these images, so the scores are too high");
  }
  context.output.fact("model", classifier.model.name());
  context.output.fact("unreadable", classifier.unreadable);
  return comparison;
}

Comparison compare_with_table(const EvaluateOptions& options, const LabelledCrops& data,
                              JobContext& context) {
  // Against every split, so that a row for a training image is not taken for its namesake.
  const auto predictions = read_predictions(table_in_file(options.predictions), data.crops);
  Comparison comparison;
  std::vector<std::string_view> missing;
  for (std::size_t i = 0; i < predictions.size(); ++i) {
    if (!options.takes(data.crops[i])) continue;
    Verdict& verdict = comparison.verdicts.emplace_back(comparison.index_of(data.crops[i].label));
    if (predictions[i]) {
      verdict.predicted = comparison.index_of(predictions[i]->label);
      verdict.score = predictions[i]->score;
    } else {
      missing.push_back(data.crops[i].name);
    }
  }
  if (missing.size() == comparison.verdicts.size()) {
    throw FileError(options.predictions, "names none of the images to score, such as {}",
                    missing[0]);
  }
  if (!missing.empty()) {
    context.progress.warn(
        fmt::format("{} images have no prediction and count as mistakes, such as {}",
                    missing.size(), missing[0]));
  }
  context.output.fact("without_prediction", missing.size());
  return comparison;
}

void write_classes(const Comparison& comparison, const ClassificationScores& scores,
                   TableSink& table) {
  table.columns({"label", "images", "predicted", "precision", "recall", "f1"});
  for (const auto& [key, index] : comparison.indices) {
    const ClassTally& tally = scores.classes[index];
    table.row({comparison.classes[index], tally.examples, tally.predicted, tally.precision(),
               tally.recall(), tally.f1()});
  }
}

void evaluate(EvaluateOptions& options, JobContext& context) {
  if (!options.model.empty() && !options.predictions.empty()) {
    throw UsageError("give --model or --predictions, not both");
  }
  LabelledCrops data(options.data, context.progress);
  choose_split(options, data);
  const Comparison comparison = options.predictions.empty()
                                    ? compare_with_model(options, data, context)
                                    : compare_with_table(options, data, context);
  const ClassificationScores scores =
      score_classification(comparison.verdicts, comparison.classes.size(), options.seed);

  JobOutput& output = context.output;
  if (options.by_class) write_classes(comparison, scores, output);
  output.fact("split", options.split);
  output.fact("images", comparison.verdicts.size());
  const auto write_score = [&](const std::string& name, const Score& score) {
    output.fact(name, score.value);
    output.fact(name + "_low", score.low);
    output.fact(name + "_high", score.high);
  };
  write_score("accuracy", scores.accuracy);
  write_score("balanced_accuracy", scores.balanced_accuracy);
  write_score("macro_f1", scores.macro_f1);
  write_score("ece", scores.ece.value_or(Score{NAN, NAN, NAN}));
}

const JobRegistration<EvaluateOptions> registration(
    "evaluate", "Score a model or a table of predictions against people's labels", evaluate);

}  // namespace
}  // namespace fulmar
