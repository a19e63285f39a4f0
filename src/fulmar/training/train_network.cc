#include "fulmar/training/train_network.h"

#include <algorithm>

#include "fulmar/core/softmax.h"
#include "fulmar/training/class_targets.h"

namespace fulmar {
namespace {

struct Regime {
  std::size_t batch_size = 0;
  double epochs = 0;
  double fewest_steps = 0;   // A small set gets more epochs, to make these.
  double gentle_epochs = 0;  // Up to this many, a network hardly learns its images by heart.
  OptimiserOptions optimiser;
};
constexpr Regime kFromScratch{128, 200, 600, 25, {}};
constexpr Regime kFineTuning{
    32, 20, 200, 4, {.use_muon = false, .adam_rate = 0.002, .pretrained_rate = 0.00012}};

constexpr float kTeachersShare = 0.7F;
constexpr float kTeachersTemperature = 1.4F;

double planned_epochs(const Regime& regime, std::size_t examples, const TrainOptions& options) {
  const double epochs_per_step = std::min(1.0, 1.0 * regime.batch_size / examples);
  return options.epochs ? std::max<double>(*options.epochs, 20 * epochs_per_step)
                        : std::max(regime.epochs, regime.fewest_steps * epochs_per_step);
}

void heed(const Teacher& teacher, std::span<const std::size_t> chosen, ClassTargets& targets) {
  std::vector<float> opinion(targets.class_count);
  for (std::size_t place = 0; place < chosen.size(); ++place) {
    if (chosen[place] >= teacher.examples) continue;
    teacher.logits.read(chosen[place], opinion);
    for (float& logit : opinion) logit /= kTeachersTemperature;
    softmax(opinion);
    float weight = 0;
    for (const float share : targets.row(place)) weight += share;
    for (std::size_t i = 0; float& share : targets.row(place)) {
      share = std::lerp(share, weight * opinion[i++], kTeachersShare);
    }
  }
}

// Mixup (Zhang et al. 2018): some pairs of examples are laid over each other, and so are their
// targets. The tags of such a pair are no longer known.
void mix_pairs(Batch& batch, ClassTargets& targets, double chance, Random random) {
  const std::size_t size = batch.size;
  for (std::size_t first = 0; first + 1 < size; first += 2) {
    if (!random.chance(chance)) continue;
    const float share = 0.5 * std::pow(random.uniform(), 2);
    const auto mix = [&](std::vector<float>& values) {
      const std::size_t width = values.size() / size;
      for (std::size_t i = first * width; i < (first + 1) * width; ++i) {
        const float moved = share * (values[i + width] - values[i]);
        values[i] += moved;
        values[i + width] -= moved;
      }
    };
    for (auto& [name, values] : batch.inputs) mix(values);
    mix(targets.classes);
    const std::size_t tags = targets.tags.size() / size;
    std::fill_n(targets.tags.begin() + first * tags, 2 * tags, -1.0F);
  }
}

}  // namespace

Augmentation augmentation_of(const TrainOptions& options, double strength) {
  const auto of = [&](const char* kind) { return options.augments(kind) ? strength : 0; };
  return {of("geometry"), of("colour"), of("blur"), of("noise")};
}

CropDraws::CropDraws(std::vector<Example> real, int fill_classes_to)
    : examples(std::move(real)), real_count(examples.size()) {
  for (std::size_t i = 0; i < real_count; ++i) by_class[examples[i].class_index].push_back(i);
  for (const auto& [class_index, members] : by_class) {
    for (auto count = std::ssize(members); count < fill_classes_to; ++count) {
      examples.push_back(examples[members[count % members.size()]]);
    }
  }
}

Batch CropDraws::batch(const PreparedCrops& crops, std::span<const std::size_t> chosen,
                       std::uint64_t seed, const Augmentation& augmentation) const {
  return crops.batch(chosen.size(), [&](std::size_t place, std::span<float> planes) {
    Random random(seed, place);
    const Example& example = examples[chosen[place]];
    const SizeFeatures size =
        draw_varied(crops.subject(example), crops.format, planes, random, augmentation);
    if (chosen[place] >= real_count) {
      const std::vector<std::size_t>& kin = by_class.at(example.class_index);
      std::vector<float> other(planes.size());
      draw_subject(crops.subject(examples[kin[random.below(kin.size())]]), crops.format, other);
      cross_with(planes, other, crops.format, random);
    }
    return size;
  });
}

std::vector<Example> CropDraws::of(std::span<const std::size_t> chosen) const {
  std::vector<Example> some;
  some.reserve(chosen.size());
  for (const std::size_t index : chosen) some.push_back(examples[index]);
  return some;
}

TrainedNetwork train_network(const Graph& graph, const NetworkRecipe& recipe,
                             const TrainingSet& set, const PreparedCrops& crops, TrainingRun& run) {
  const TrainOptions& options = run.options;
  const bool pretrained = std::ranges::any_of(graph.layers, &Layer::pretrained);
  const Regime& regime = pretrained ? kFineTuning : kFromScratch;
  TrainerOptions trainer_options = run.trainer_options(regime.optimiser);
  trainer_options.seed += recipe.member << 32;
  OptimiserOptions& rates = trainer_options.optimiser;
  rates.muon_rate *= recipe.pace;
  rates.adam_rate *= recipe.pace;
  rates.pretrained_rate *= recipe.pretrained_pace;
  Trainer trainer(graph, trainer_options);

  const CropDraws draws(set.training, options.synthetic);
  Lesson lesson{.name = recipe.name,
                .batch_size = regime.batch_size,
                .epochs = planned_epochs(regime, draws.examples.size(), options),
                .time_share = recipe.time_share,
                .most_validations = pretrained ? 20 : 80};
  draw_from(lesson, set, draws.examples, options);

  const std::vector<double> weights = balancing_weights(set, draws.examples, options, "weights");
  lesson.make_batch = [&](std::span<const std::size_t> chosen, std::uint64_t seed,
                          double completed) {
    // The more often it has seen each image, the more they are varied.
    const double rigour = std::clamp(
        1.0 * trainer.steps() * chosen.size() / lesson.examples / regime.gentle_epochs - 1, 0.0,
        1.0);
    const double mixing = options.augments("geometry") && !pretrained ? 0.6 * rigour : 0;
    Batch batch = draws.batch(crops, chosen, seed, augmentation_of(options, 1 + 0.3 * rigour));
    ClassTargets targets(set, draws.of(chosen), weights);
    if (recipe.teacher != nullptr) heed(*recipe.teacher, chosen, targets);
    // It ends on whole images, so that the batch norms settle on those.
    if (completed < 0.93) mix_pairs(batch, targets, mixing, Random(seed, chosen.size()));
    batch.loss = std::move(targets).loss();
    return batch;
  };
  const std::vector<Example> checked = sample_of(set.validation, recipe.most_checked);
  if (!checked.empty()) {
    lesson.validate = [&] {
      return accuracy_of(
          answers_of(trainer, {"logits"}, crops, checked, 1, run.progress).at("logits"), checked);
    };
  }
  LessonReport report = teach(trainer, lesson, run);
  return {trainer.graph(), std::move(report)};
}

}  // namespace fulmar
