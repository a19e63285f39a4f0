#include "fulmar/training/images/train_image_model.h"

#include <fmt/ranges.h>

#include <numeric>

#include "fulmar/core/version.h"
#include "fulmar/evaluate/cards.h"
#include "fulmar/infer/images/feature_maps.h"
#include "fulmar/training/hub.h"
#include "fulmar/training/images/image_lessons.h"
#include "fulmar/training/images/image_networks.h"
#include "fulmar/training/images/image_validation.h"
#include "fulmar/training/images/quantise.h"
#include "fulmar/training/onnx_writer.h"

namespace fulmar {
namespace {

// Rough speeds of one core. They size batches and space validations; the clock does the rest.
constexpr double kTrainedPixelsPerSecond = 1e6;
constexpr double kValidatedPixelsPerSecond = 2e6;
constexpr double kInt8Tolerance = 0.015;

void refuse_what_does_not_apply(const TrainOptions& options) {
  const auto refuse = [&](bool given, std::string_view what) {
    if (given) throw UsageError("{} does not apply to --task {}", what, options.task);
  };
  refuse(options.method != "auto" && options.method != "finetune" && options.method != "ensemble",
         "--method " + options.method);
  refuse(!options.from.empty(), "--from");
  if (options.task != "regress") return refuse(!options.images.targets.empty(), "--targets");
  refuse(!options.distractors.empty(), "--distractors");
  refuse(!options.images.background.empty(), "--background");
  refuse(!options.coarsen.empty(), "--coarsen");
  refuse(options.synthetic > 0, "--synthetic");
  refuse(options.images.precision == "int8", "--precision int8");
}

// Sets the epochs, the batch size and how often to validate. Returns the seconds of one validation.
double plan_schedule(const ImageTrainingSet& set, int side_px, const TrainingRun& run,
                     Lesson& lesson) {
  constexpr double kFewestDefaultSteps = 1000;
  const bool of_crops = set.info.task == ImageTask::kRegress || set.info.object_fills_image;
  const double window_px = side_px * side_px;
  const double epoch_px = lesson.examples * window_px;
  // Small batches learn most from a short run, and large ones waste less time in a long one.
  const double least_batch = std::clamp(3.5e5 / window_px, 3.0, 32.0);
  const double usual_epochs = of_crops ? 120 : 300;
  lesson.epochs = run.options.epochs
                      ? *run.options.epochs
                      : std::max(usual_epochs, kFewestDefaultSteps * least_batch / lesson.examples);
  const double all_px =
      std::min(lesson.epochs * epoch_px,
               60 * run.options.minutes * run.threads * kTrainedPixelsPerSecond / set.info.members);
  lesson.batch_size =
      std::lround(std::clamp(all_px / 5000 / window_px, least_batch, 3 * least_batch));
  double validation_px = 1e6;  // Writing and loading the model.
  for (const std::size_t index : set.validation) {
    const cv::Size size = set.data.images[index].size;
    validation_px += size.area() * std::pow(set.info.scale.scale_for(size), 2);
  }
  const double validation_s = validation_px / kValidatedPixelsPerSecond;
  lesson.most_validations =
      std::clamp(0.05 * all_px / kTrainedPixelsPerSecond / validation_s, 1.0, 30.0);
  return validation_s / run.threads;
}

struct Trained {
  Graph graph;
  LessonReport report;
  std::string device;
};

Trained train_members(const ImageTrainingSet& set, const Graph& start, Lesson lesson,
                      double validation_s, TrainingRun& run) {
  ImageModelInfo single = set.info;
  single.members = 1;
  Trained trained;
  trained.graph.free_size = start.free_size;
  for (int member = 0; member < set.info.members; ++member) {
    TrainerOptions options = run.trainer_options({.muon_rate = 0.01, .pretrained_rate = 0.0006});
    options.seed += member;
    Trainer trainer(start, options);
    if (set.info.members > 1) lesson.name = fmt::format("Training network {}", member + 1);
    const double kept_back = (set.info.task == ImageTask::kSegment ? 8 : 3) * validation_s *
                             set.info.members / std::max(run.seconds_left(), 1.0);
    lesson.time_share = (1 - std::min(kept_back, 0.3)) / (set.info.members - member);
    if (!set.validation.empty()) {
      lesson.validate = [&] {
        return validate_image_model(graph_to_onnx(trainer.graph(), to_metadata(single)), set,
                                    run.progress)
            .merit;
      };
    }
    trained.report = teach(trainer, lesson, run);
    trained.device = trainer.device();
    for (const auto& [name, id] : trained.graph.include(trainer.graph())) {
      trained.graph.outputs[member_output(name, member)] = id;
    }
  }
  return trained;
}

// Windows as the end of the training saw them.
std::vector<OnnxSession::Tensors> example_inputs(const Lesson& lesson, int side_px) {
  constexpr std::size_t kExamples = 16;
  std::vector<OnnxSession::Tensors> examples(kExamples);
  for (std::size_t at = 0; at < kExamples; ++at) {
    const std::array chosen{at * lesson.examples / kExamples};
    examples[at]["image"] = {{1, 3, side_px, side_px},
                             lesson.make_batch(chosen, at, 1).inputs.at("image")};
  }
  return examples;
}

ModelMetadata described(const ImageTrainingSet& set, const Trained& trained,
                        const ImageValidation& validation, const std::string& method,
                        const TrainOptions& options) {
  constexpr std::array kTitles{"A detector", "A segmenter", "A model of keypoints",
                               "A regressor of crops"};
  ModelCardFacts facts{.title = kTitles.at(static_cast<std::size_t>(set.info.task)),
                       .training = fmt::format(
                           "Trained by fulmar {} for {:.1f} epochs on {} with seed {}: {}.",
                           version(), trained.report.epochs, trained.device, options.seed, method),
                       .credit = options.credit};
  std::vector<std::string> scores{fmt::format(R"("images":{})", set.validation.size())};
  for (const auto& [name, score] : validation.scores) {
    facts.validation_scores.emplace_back(name, score.value);
    scores.push_back(Cell(name).json() + ":" + Cell(score.value).json());
  }
  ModelMetadata metadata = to_metadata(set.info);
  metadata["scores"] = fmt::format("{{{}}}", fmt::join(scores, ","));
  metadata["split"] = to_json(set.split);
  std::vector<std::string> history;
  history.reserve(trained.report.curve.size());
  for (const CurvePoint& point : trained.report.curve) {
    history.push_back(fmt::format(R"({{"epoch":{},"loss":{},"val_{}":{}}})",
                                  Cell(point.epoch).json(), Cell(point.loss).json(),
                                  point.score_name, Cell(point.score).json()));
  }
  metadata["history"] = fmt::format("[{}]", fmt::join(history, ","));
  metadata["card"] = model_card(facts, set.card);
  return metadata;
}

}  // namespace

TrainReport train_image_model(TrainingRun& run) {
  const TrainOptions& options = run.options;
  Progress& progress = run.progress;
  refuse_what_does_not_apply(options);
  ImageTrainingSet set = load_image_set(options, progress);
  const Backbone backbone =
      load_backbone(options.backbone.empty() ? "resnet18" : options.backbone, progress);
  if (backbone.is_transformer) {
    throw UsageError("--task {} needs the fine maps of a ResNet, which {} is not", options.task,
                     backbone.name);
  }
  run.identify(set.digest);
  ImageModelInfo& info = set.info;
  info.members = options.ensemble.value_or(options.method == "ensemble" ? 3 : 1);
  info.always_mirror = options.views.value_or(1) > 1;
  const ImageRecipe recipe = choose_recipe(set, options);
  const int side_px = recipe.window.side_px;
  const bool regresses = info.task == ImageTask::kRegress;
  Lesson lesson = regresses ? value_lesson(set, recipe, run) : window_lesson(set, recipe, run);
  lesson.score_name = merit_name(info.task);
  const double validation_s = plan_schedule(set, side_px, run, lesson);
  const std::string method =
      fmt::format("{}{}{}, at a resolution of {:g} px, in {}",
                  info.members > 1 ? fmt::format("{} x ", info.members) : "", backbone.name,
                  recipe.objects_are_small ? " without its last stage" : "",
                  info.scale.input_side_px, recipe.in_words());
  const double objects = std::accumulate(set.class_counts.begin(), set.class_counts.end(), 0.0);
  progress.note(fmt::format("Training {}: {} objects in {} images, {} more images to validate",
                            method, objects, set.training.size(), set.validation.size()));
  Trained trained =
      train_members(set, image_network(info, backbone, side_px, recipe.objects_are_small), lesson,
                    validation_s, run);

  if (info.task == ImageTask::kSegment) calibrate_links(trained.graph, set, progress);

  // Crops are quick anyway, and keypoints lose by it.
  const bool needs_speed =
      info.task == ImageTask::kDetect ||
      (info.task == ImageTask::kSegment && info.scale.least_side_px == info.scale.most_side_px);
  bool in_int8 =
      options.images.precision == "auto" ? needs_speed : options.images.precision == "int8";
  const auto examples =
      in_int8 ? example_inputs(lesson, side_px) : std::vector<OnnxSession::Tensors>();
  const OutputMaps outputs =
      info.task == ImageTask::kSegment ? OutputMaps::kRounded : OutputMaps::kExact;
  const auto written = [&](const ModelMetadata& metadata, bool quantised) {
    const std::string model = graph_to_onnx(trained.graph, metadata);
    return quantised ? quantise_model(model, examples, outputs) : model;
  };
  ImageValidation validation;
  if (set.validation.empty()) {
    progress.warn("no image could be spared for validation, so the model has no scores");
    in_int8 = options.images.precision == "int8";
  } else {
    validation = validate_image_model(written(to_metadata(info), in_int8), set, progress);
  }
  if (in_int8 && options.images.precision == "auto") {
    ImageValidation exact = validate_image_model(written(to_metadata(info), false), set, progress);
    in_int8 = validation.merit > exact.merit - kInt8Tolerance;
    progress.note(fmt::format(
        "The validation {} is {:.3f} in floating point and {:.3f} in int8, so it is kept in {}",
        lesson.score_name, exact.merit, validation.merit, in_int8 ? "int8" : "floating point"));
    if (!in_int8) validation = std::move(exact);
  }
  calibrate_intervals(validation, info, progress);
  if (info.task != ImageTask::kSegment && !regresses && !info.object_fills_image) {
    info.min_score =
        set.validation.empty() ? 0.3 : std::clamp(validation.best_threshold, 0.05, 0.6);
  }
  run.publish(written(described(set, trained, validation, method, options), in_int8));

  TrainReport report{.facts = {{"task", options.task},
                               {"classes", info.classes.size()},
                               {"training_images", set.training.size()},
                               {"background_images", set.background_images},
                               {"validation_images", set.validation.size()},
                               {"resolution_px", info.scale.input_side_px},
                               {"precision", in_int8 ? "int8" : "float"},
                               {"epochs", std::round(10 * trained.report.epochs) / 10}}};
  for (const auto& [name, score] : validation.scores) {
    report.facts.insert(report.facts.end(), {{"validation_" + name, score.value},
                                             {"validation_" + name + "_low", score.low},
                                             {"validation_" + name + "_high", score.high}});
  }
  if (!set.validation.empty()) report.score = validation.merit;
  return report;
}

}  // namespace fulmar
