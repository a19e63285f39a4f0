#include "fulmar/training/train_classifier.h"

#include <fmt/ranges.h>
#include <malloc.h>
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <opencv2/core/utility.hpp>

#include "fulmar/core/version.h"
#include "fulmar/evaluate/calibration.h"
#include "fulmar/networks/trainer.h"
#include "fulmar/training/augmentation.h"
#include "fulmar/training/methods.h"
#include "fulmar/training/onnx_writer.h"
#include "fulmar/training/training_set.h"

namespace fulmar {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr std::size_t kBatchSize = 128;
constexpr int kDefaultEpochs = 60;
constexpr int kFewestDefaultSteps = 600;
constexpr int kFewestSteps = 20;  // However short the time: batch norms need these to settle.
constexpr int kNotes = 10;

// With a seed, each example is varied at random.
Batch make_batch(const std::vector<Example>& examples, std::span<const std::size_t> chosen,
                 const CropFormat& format, std::optional<std::uint64_t> seed = {}) {
  Batch batch{.size = std::ssize(chosen), .classes = std::vector<std::int64_t>(chosen.size())};
  std::vector<float>& images = batch.inputs[kImageInput];
  std::vector<float>& sizes = batch.inputs[kSizeInput];
  images.resize(chosen.size() * format.value_count());
  sizes.resize(chosen.size() * SizeFeatures().size());
  tbb::parallel_for(std::size_t{0}, chosen.size(), [&](std::size_t i) {
    const Example& example = examples[chosen[i]];
    const std::span planes = std::span(images).subspan(i * format.value_count());
    SizeFeatures size = size_features(example.subject);
    if (seed) {
      Random random(*seed, i);
      size = draw_varied(example.subject, format, planes, random);
    } else {
      draw_subject(example.subject, format, planes);
    }
    std::ranges::copy(size, &sizes[i * size.size()]);
    batch.classes[i] = example.class_index;
  });
  return batch;
}

std::vector<std::size_t> indices_below(std::size_t count) {
  std::vector<std::size_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

// The schedule follows the steps or the clock, whichever is ahead, so that a run which is short of
// time still ends with a decayed learning rate. Returns the epochs done.
double optimise(Trainer& trainer, const TrainingSet& set, const TrainOptions& options,
                Seconds time_left, Progress& progress) {
  const std::size_t batch_size = std::min(kBatchSize, set.training.size());
  const double steps_per_epoch = static_cast<double>(set.training.size()) / batch_size;
  const double steps = std::max<double>(options.epochs.value_or(kDefaultEpochs) * steps_per_epoch,
                                        options.epochs ? kFewestSteps : kFewestDefaultSteps);
  const Clock::time_point start = Clock::now();
  Random random(options.seed);
  std::vector<std::size_t> queue;
  int notes = 0;
  for (int step = 0;; ++step) {
    const double by_clock = (Clock::now() - start) / time_left;
    const double completed =
        std::clamp(by_clock, (step + 0.5) / steps, (step + 0.5) / kFewestSteps);
    progress.throw_if_cancelled();
    progress.update("Training", std::min(100 * completed, 100.0), 100);
    if (const int due = std::min<int>(completed * kNotes, kNotes); due > notes) {
      notes = due;
      progress.note(
          fmt::format("Epoch {:.1f}: loss {:.3f}", step / steps_per_epoch, trainer.take_loss()));
    }
    if (completed >= 1) {
      if (step + 1 < steps)
        progress.note("The time limit cut the schedule; more --minutes may help");
      return step / steps_per_epoch;
    }
    if (queue.size() < batch_size) {
      std::vector<std::size_t> epoch = indices_below(set.training.size());
      std::ranges::shuffle(epoch, random);
      queue.insert(queue.begin(), epoch.begin(), epoch.end());
    }
    trainer.step(
        make_batch(set.training, std::span(queue).last(batch_size), set.info.crop, random()),
        completed);
    queue.resize(queue.size() - batch_size);
  }
}

// Sets the temperature, and scores the network as it will then answer.
ClassificationScores calibrate(Trainer& trainer, TrainingSet& set) {
  const std::vector<std::size_t> all = indices_below(set.validation.size());
  std::vector<float> logits;
  std::vector<int> truths;
  for (std::size_t first = 0; first < all.size(); first += kBatchSize) {
    const auto chosen = std::span(all).subspan(first, std::min(kBatchSize, all.size() - first));
    const Batch batch = make_batch(set.validation, chosen, set.info.crop);
    std::ranges::copy(trainer.run(batch, "logits"), std::back_inserter(logits));
    truths.insert(truths.end(), batch.classes.begin(), batch.classes.end());
  }
  set.info.temperature = fit_temperature(logits, truths);

  const std::size_t class_count = set.info.classes.size();
  std::vector<Verdict> verdicts;
  for (std::size_t i = 0; i < truths.size(); ++i) {
    const auto row = std::span(logits).subspan(i * class_count, class_count);
    const auto best = std::ranges::max_element(row);
    double partition = 0;
    for (const float logit : row) partition += std::exp((logit - *best) / set.info.temperature);
    verdicts.push_back({truths[i], best - row.begin(), 1 / partition});
  }
  return score_classification(verdicts, class_count);
}

void describe(ModelInfo& info, const Graph& graph, const TrainOptions& options,
              const TrainReport& report) {
  std::vector<std::string> paragraphs = {
      "# A classifier of crops",
      fmt::format(
          "The {} network ({:.1f} million multiply-adds), trained from scratch by fulmar {} "
          "on {} images in {} classes, for {:.1f} epochs on {} with seed {}.",
          info.method, graph.multiply_adds() / 1e6, version(), report.training_images,
          report.classes, report.epochs, report.device, options.seed)};
  if (const auto& scores = report.validation) {
    info.scores = fmt::format(
        R"({{"images":{},"accuracy":{:.4f},"balanced_accuracy":{:.4f},"macro_f1":{:.4f}}})",
        report.validation_images, scores->accuracy.value, scores->balanced_accuracy.value,
        scores->macro_f1.value);
    paragraphs.push_back(fmt::format(
        "On {} validation images its accuracy is {:.3f} and its balanced accuracy {:.3f}. Expect "
        "less from another instrument, place or season.",
        report.validation_images, scores->accuracy.value, scores->balanced_accuracy.value));
  }
  if (!options.credit.empty()) paragraphs.push_back(options.credit);
  info.card = fmt::format("{}\n", fmt::join(paragraphs, "\n\n"));
}

}  // namespace

TrainReport train_classifier(const TrainOptions& options, Progress& progress) {
  const Clock::time_point start = Clock::now();
  StagedOutput output(options.out, options.overwrite);
  write_file(output.path(), "");  // Fails now rather than after the training.
  const int threads = options.threads.value_or(tbb::info::default_concurrency());
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  // Every step frees and allocates the same large tensors; this keeps their pages mapped.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  cv::setNumThreads(0);  // Images are spread over the threads whole.

  TrainingSet set = load_training_set(options, progress);
  const Graph graph = classifier_graph(options.method, set.info.crop, set.info.classes.size());
  Trainer trainer(graph,
                  {.use_gpu = options.device == "auto", .threads = threads, .seed = options.seed});
  TrainReport report{.classes = set.info.classes.size(),
                     .training_images = set.training.size(),
                     .validation_images = set.validation.size(),
                     .device = trainer.device()};
  progress.note(fmt::format(
      "Training the {} network on {}: {} images in {} classes, {} more to validate", options.method,
      report.device, report.training_images, report.classes, report.validation_images));

  // A little time is kept for validating and writing.
  const Seconds allowed(0.97 * 60 * options.minutes);
  const Seconds time_left = std::max<Seconds>(allowed - (Clock::now() - start), allowed / 100);
  report.epochs = optimise(trainer, set, options, time_left, progress);
  if (set.validation.empty()) {
    progress.warn("no image could be spared for validation, so the model has no scores");
  } else {
    report.validation = calibrate(trainer, set);
  }
  describe(set.info, graph, options, report);
  write_file(output.path(), classifier_to_onnx(graph, trainer.weights(), set.info));
  output.publish();
  return report;
}

}  // namespace fulmar
