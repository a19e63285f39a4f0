#include "fulmar/training/finish_classifier.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <opencv2/core.hpp>

#include "fulmar/core/class_names.h"
#include "fulmar/core/dump_json.h"
#include "fulmar/core/softmax.h"
#include "fulmar/core/version.h"
#include "fulmar/evaluate/calibration.h"
#include "fulmar/evaluate/cards.h"
#include "fulmar/evaluate/classification.h"
#include "fulmar/evaluate/novelty.h"
#include "fulmar/training/classifier_networks.h"
#include "fulmar/training/onnx_reader.h"
#include "fulmar/training/onnx_writer.h"

namespace fulmar {
namespace {

using Json = nlohmann::ordered_json;

// The share of each class's log frequency that is taken out of its logit (Menon et al. 2021).
// Accuracy falls with its square, and the recall of rare classes rises with it.
constexpr double kLeanTowardsRare = 0.4;

std::vector<float> unit_rows(std::vector<float> values, std::size_t rows) {
  const cv::Mat matrix = cv::Mat(values).reshape(1, rows);
  for (int row = 0; row < matrix.rows; ++row) cv::normalize(matrix.row(row), matrix.row(row));
  return values;
}

// Turns logits into probabilities, and sets the shifts and the temperature that do so.
void calibrate(std::vector<float>& logits, const std::vector<int>& truths, bool lean,
               TrainingSet& set, std::vector<float>& shifts) {
  double& temperature = set.info.temperature = fit_temperature(logits, truths);
  if (lean) {
    std::ranges::transform(set.class_sizes(), shifts.begin(), [&](double size) {
      return -kLeanTowardsRare * temperature * std::log(size);
    });
    for (std::size_t i = 0; i < logits.size(); ++i) logits[i] += shifts[i % shifts.size()];
    temperature = fit_temperature(logits, truths);
  }
  for (float& logit : logits) logit /= temperature;
  for (std::size_t first = 0; first < logits.size(); first += shifts.size()) {
    softmax(std::span(logits).subspan(first, shifts.size()));
  }
}

void score_classes(const EmbeddedImages& seen, std::size_t classes, TrainReport& report,
                   ModelCardFacts& card) {
  std::vector<Verdict> verdicts;
  for (const int truth : seen.classes) {
    const auto row = std::span(seen.probabilities).subspan(verdicts.size() * classes, classes);
    const auto best = std::ranges::max_element(row);
    verdicts.push_back({truth, best - row.begin(), *best});
    report.marks.push_back(verdicts.back().predicted == truth ? 1 : 0);
  }
  const ClassificationScores scores = score_classification(verdicts, classes);
  report.score = scores.accuracy.value;
  for (const auto& [name, score] : {std::pair<std::string, Score>{"accuracy", scores.accuracy},
                                    {"balanced_accuracy", scores.balanced_accuracy},
                                    {"macro_f1", scores.macro_f1}}) {
    card.validation_scores.emplace_back(name, score.value);
    report.facts.emplace_back("validation_" + name, score.value);
    report.facts.emplace_back("validation_" + name + "_low", score.low);
    report.facts.emplace_back("validation_" + name + "_high", score.high);
  }
}

// The mean of the recalls with and without each tag, where the validation images have both.
void score_tags(std::span<const float> logits, std::span<const Example> examples,
                const TrainingSet& set, TrainReport& report, ModelCardFacts& card) {
  const std::size_t count = set.info.tags.size();
  for (std::size_t tag = 0; tag < count; ++tag) {
    std::array<ClassTally, 2> sides;
    for (std::size_t i = 0; i < examples.size(); ++i) {
      const float truth = set.tags_of(examples[i])[tag];
      if (truth < 0) continue;
      ClassTally& side = sides[truth > 0 ? 1 : 0];
      ++side.examples;
      side.right += (logits[i * count + tag] > 0) == (truth > 0) ? 1 : 0;
    }
    const double score = (sides[0].recall() + sides[1].recall()) / 2;
    const std::string name = fmt::format("tag_{}_balanced_accuracy", class_key(set.info.tags[tag]));
    report.facts.emplace_back("validation_" + name, score);
    if (std::isfinite(score)) card.validation_scores.emplace_back(name, score);
  }
}

std::string remedies_of(const TrainOptions& options) {
  std::vector<std::string> used = {"balance " + options.balance};
  if (!is_classic(options.method)) used.insert(used.begin(), "augment " + options.augment);
  if (!options.coarsen.empty())
    used.push_back("coarsen " + Path(options.coarsen).filename().string());
  if (!options.distractors.empty()) used.emplace_back("distractors");
  if (options.synthetic > 0) used.push_back(fmt::format("synthetic {}", options.synthetic));
  return fmt::format("{}", fmt::join(used, "; "));
}

std::string history_of(const std::vector<CurvePoint>& curve) {
  Json history = Json::array();
  for (const CurvePoint& point : curve) {
    history.push_back({{"epoch", point.epoch}, {"loss", point.loss}});
    if (point.score) history.back()["val_" + point.score_name] = *point.score;
  }
  return curve.empty() ? "" : history.dump();
}

}  // namespace

TrainReport finish_classifier(const LearntClassifier& learnt, TrainingSet& set, TrainingRun& run) {
  ModelInfo& info = set.info;
  const std::vector<Example> validation = sample_of(set.validation, learnt.most_validated);
  TrainReport report{.facts = {{"method", info.method},
                               {"classes", info.classes.size()},
                               {"training_images", set.training.size()},
                               {"validation_images", validation.size()}}};
  if (!learnt.curve.empty()) {
    report.facts.emplace_back("epochs", std::round(10 * learnt.curve.back().epoch) / 10);
  }
  ModelCardFacts card{
      .title = "A classifier of crops",
      .training = fmt::format(
          "{} Trained by fulmar {} on {} images in {} classes, with seed {}. Settings: {}.",
          learnt.description, version(), set.training.size(), info.classes.size(), run.options.seed,
          remedies_of(run.options)),
      .credit = run.options.credit};
  std::vector<float> shifts(info.classes.size());
  if (validation.empty()) {
    run.progress.warn("no image could be spared for validation, so the model has no scores");
  } else {
    NamedArrays answers = learnt.answer(validation);
    EmbeddedImages seen{classes_of(validation),
                        unit_rows(answers.at("features"), validation.size()), answers.at("logits")};
    calibrate(seen.probabilities, seen.classes,
              learnt.knows_class_sizes && run.options.balance == "auto", set, shifts);
    score_classes(seen, info.classes.size(), report, card);
    score_tags(answers["tag_logits"], validation, set, report, card);
    Json scores = {{"images", validation.size()}};
    for (const auto& [name, value] : card.validation_scores) scores[name] = value;
    info.scores = dump_json(scores);

    const std::vector<Example> known = spread_over_classes(set.training, learnt.most_remembered);
    info.novelty = fit_novelty(
        {classes_of(known), unit_rows(learnt.answer(known).at("features"), known.size())}, seen);
  }
  info.split = to_json(set.split);
  info.history = history_of(learnt.curve);
  info.card = model_card(card, set.dataset_card);
  run.publish(learnt.to_onnx(info, shifts));
  return report;
}

TrainReport finish_network(LearntClassifier learnt, Graph graph, TrainingSet& set,
                           TrainingRun& run) {
  set.info.network = describe_network(graph);
  learnt.to_onnx = [&](const ModelInfo& info, std::span<const float> shifts) {
    shift_logits(graph, shifts);
    return classifier_to_onnx(graph, info);
  };
  return finish_classifier(learnt, set, run);
}

}  // namespace fulmar
