#include "fulmar/training/training_set.h"

#include <fmt/ranges.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <map>

#include "fulmar/core/class_names.h"
#include "fulmar/core/random.h"
#include "fulmar/evaluate/cards.h"
#include "fulmar/store/dataset.h"
#include "fulmar/store/tags.h"
#include "fulmar/training/class_groups.h"

namespace fulmar {
namespace {

constexpr const char* kDistractorClass = "other";
constexpr std::size_t kColourSample = 200;
constexpr int kFewImages = 5;
constexpr std::size_t kMostValidationImages = 20'000;

void relabel(TrainingSet& set, const TrainOptions& options, Progress& progress) {
  std::vector<LabelledCrop>& crops = set.data.crops;
  const auto rename = [&](LabelledCrop& crop, const std::string& name) {
    if (name != crop.label) set.info.merged[class_key(crop.label)] = name;
    crop.label = name;
  };
  for (const std::string& distractor : options.distractors) {
    const std::string key = class_key(distractor);
    bool is_class = false;
    for (LabelledCrop& crop : crops) {
      if (class_key(crop.label) != key) continue;
      rename(crop, kDistractorClass);
      is_class = true;
    }
    if (is_class) continue;
    const std::vector<Path> files = std::filesystem::is_directory(distractor)
                                        ? list_crop_files(distractor)
                                        : std::vector<Path>();
    if (files.empty()) {
      throw UsageError("the distractor {} is neither a class nor a folder of images", distractor);
    }
    const bool split_given =
        std::ranges::any_of(crops, [](const LabelledCrop& crop) { return !crop.split.empty(); });
    for (const Path& file : files) {
      crops.push_back(
          {.name = file, .label = kDistractorClass, .split = split_given ? "train" : ""});
    }
  }
  if (options.coarsen.empty()) return;
  const ClassGroups groups(options);
  const std::size_t merged_before = set.info.merged.size();
  for (LabelledCrop& crop : crops) rename(crop, groups.group_of(crop.label));
  if (set.info.merged.size() == merged_before)
    progress.warn(fmt::format("--coarsen {} changes no class", options.coarsen));
}

// Reads every crop once. Those that cannot be read are removed from the set.
std::vector<SplitItem> inspect(TrainingSet& set, Progress& progress) {
  std::vector<LabelledCrop>& crops = set.data.crops;
  std::vector<SplitItem> items(crops.size());
  std::atomic<int> done = 0;
  std::atomic<int> tried = 0;
  std::atomic<int> coloured = 0;
  tbb::parallel_for(std::size_t{0}, crops.size(), [&](std::size_t i) {
    progress.throw_if_cancelled();
    try {
      const cv::Mat pixels = set.read({i});
      items[i] = {0, crops[i].split, std::move(crops[i].origin), signature_of(pixels)};
      if (i % (1 + crops.size() / kColourSample) == 0) {
        ++tried;
        coloured += has_colour(pixels) ? 1 : 0;
      }
    } catch (const FileError& error) {
      progress.warn(fmt::format("left out {}", error.what()));
      crops[i].label.clear();
      items[i].class_index = -1;
    }
    progress.update("Reading images", ++done, crops.size());
  });
  std::erase_if(crops, [](const LabelledCrop& crop) { return crop.label.empty(); });
  std::erase_if(items, [](const SplitItem& item) { return item.class_index < 0; });
  set.in_colour = coloured > 0.05 * tried;
  set.info.needs_colour = coloured > 0.8 * tried;
  return items;
}

std::vector<std::string> number_classes(const std::vector<LabelledCrop>& crops,
                                        std::vector<SplitItem>& items) {
  std::map<std::string, std::pair<std::string, int>> classes;
  for (const LabelledCrop& crop : crops) classes.try_emplace(class_key(crop.label), crop.label, 0);
  std::vector<std::string> names;
  for (auto& [key, entry] : classes) {
    entry.second = std::ssize(names);
    names.push_back(entry.first);
  }
  for (std::size_t i = 0; i < crops.size(); ++i) {
    items[i].class_index = classes.at(class_key(crops[i].label)).second;
  }
  return names;
}

// Numbers the classes anew, without those that have no training images.
void keep_trained_classes(TrainingSet& set, Progress& progress) {
  const std::vector<double> sizes = set.class_sizes();
  std::vector<int> numbers(sizes.size(), -1);
  std::vector<std::string> rare;
  std::vector<std::string> absent;
  for (std::size_t old = 0; std::string& name : std::exchange(set.info.classes, {})) {
    if (sizes[old] == 0) {
      absent.push_back(name);
    } else {
      if (sizes[old] < kFewImages) rare.push_back(fmt::format("{} ({})", name, sizes[old]));
      numbers[old] = std::ssize(set.info.classes);
      set.info.classes.push_back(name);
    }
    ++old;
  }
  if (!absent.empty()) {
    progress.warn(fmt::format("left out, since they have no training images: the classes {}",
                              fmt::join(absent, ", ")));
  }
  if (!rare.empty()) {
    progress.warn(fmt::format("too few images to learn well: {}", fmt::join(rare, ", ")));
  }
  for (std::vector<Example>* examples : {&set.training, &set.validation}) {
    for (Example& example : *examples) example.class_index = numbers[example.class_index];
    std::erase_if(*examples, [](const Example& example) { return example.class_index < 0; });
  }
}

void read_tags(TrainingSet& set, const Dataset& dataset, Progress& progress) {
  std::vector<std::vector<float>> columns;
  for (const std::string& tag : tag_names(dataset)) {
    const std::vector<TagVerdict> verdicts = tag_examples(dataset, tag);
    std::vector<float> column;
    for (const LabelledCrop& crop : set.data.crops) {
      const auto found =
          std::ranges::lower_bound(verdicts, crop.object_id, {}, &TagVerdict::object_id);
      const bool judged = found != verdicts.end() && found->object_id == crop.object_id;
      column.push_back(judged ? static_cast<float>(found->present) : -1);
    }
    const auto count = [&](float truth) {
      return std::ranges::count(set.training, truth,
                                [&](const Example& example) { return column[example.crop]; });
    };
    if (std::min(count(0), count(1)) >= kFewImages) {
      set.info.tags.push_back(tag);
      columns.push_back(std::move(column));
    } else if (!verdicts.empty()) {
      progress.warn(fmt::format(
          "the tag {} is not learnt: {} training images have it and {} lack it, and it needs {} of "
          "each",
          tag, count(1), count(0), kFewImages));
    }
  }
  for (std::size_t crop = 0; crop < set.data.crops.size(); ++crop) {
    for (const std::vector<float>& column : columns) set.tags.push_back(column[crop]);
  }
}

std::uint64_t digest_of(const TrainingSet& set) {
  std::uint64_t digest = set.validation.size();
  for (const Example& example : set.training) {
    digest = Random(digest + example.fingerprint, example.class_index)();
    for (const float truth : set.tags_of(example)) digest = Random(digest, truth + 1)();
  }
  return digest;
}

}  // namespace

cv::Mat TrainingSet::read(const Example& example) const {
  const LabelledCrop& crop = data.crops[example.crop];
  return crop.object_id == 0 ? read_crop_file(crop.name) : data.read(crop);
}

std::span<const float> TrainingSet::tags_of(const Example& example) const {
  return std::span(tags).subspan(example.crop * info.tags.size(), info.tags.size());
}

std::vector<double> TrainingSet::class_sizes() const {
  std::vector<double> sizes(info.classes.size());
  for (const Example& example : training) ++sizes[example.class_index];
  return sizes;
}

void TrainingSet::count_as_trained(std::vector<std::uint64_t> fingerprints) {
  std::ranges::sort(fingerprints);
  for (std::vector<std::uint64_t>* held_out : {&split.tested, &split.in_domain}) {
    std::erase_if(*held_out,
                  [&](std::uint64_t one) { return std::ranges::binary_search(fingerprints, one); });
  }
  std::vector<std::uint64_t> all;
  std::ranges::set_union(split.trained, fingerprints, std::back_inserter(all));
  split.trained = std::move(all);
}

TrainingSet load_training_set(TrainingRun& run) {
  const TrainOptions& options = run.options;
  TrainingSet set{.data = LabelledCrops(options.data, run.progress)};
  relabel(set, options, run.progress);
  std::vector<SplitItem> items = inspect(set, run.progress);
  set.info.classes = number_classes(set.data.crops, items);
  const auto need_two_classes = [&] {
    if (set.info.classes.size() >= 2) return;
    throw FileError(options.data,
                    "a classifier needs training images of two classes, and this has {}",
                    set.info.classes.empty() ? "none" : "only " + set.info.classes[0]);
  };
  need_two_classes();

  SplitPlan plan = plan_split(items, options.split, options.seed, run.progress);
  set.dataset_card = dataset_card(std::filesystem::weakly_canonical(options.data).filename(),
                                  set.info.classes, items, plan);
  set.split = std::move(plan.record);
  for (std::size_t i = 0; i < items.size(); ++i) {
    const Example example{i, items[i].class_index, items[i].signature.fingerprint};
    if (plan.roles[i] == SplitRole::kTrain) set.training.push_back(example);

    // A label that was given to a whole cluster unseen is no yardstick.
    if (plan.roles[i] == SplitRole::kValidate && !set.data.crops[i].inferred) {
      set.validation.push_back(example);
    }
  }
  if (options.method == "compare") set.items = std::move(items);
  keep_trained_classes(set, run.progress);
  need_two_classes();
  set.validation = sample_of(set.validation, kMostValidationImages);
  if (!std::filesystem::is_directory(options.data)) {
    read_tags(set, Dataset(options.data), run.progress);
  }
  run.identify(digest_of(set));
  return set;
}

std::vector<int> classes_of(std::span<const Example> examples) {
  std::vector<int> classes;
  classes.reserve(examples.size());
  for (const Example& example : examples) classes.push_back(example.class_index);
  return classes;
}

std::vector<Example> sample_of(std::span<const Example> examples, std::size_t count) {
  std::vector<Example> chosen(examples.begin(), examples.end());
  std::ranges::stable_sort(chosen, {}, &Example::fingerprint);
  chosen.resize(std::min(count, chosen.size()));
  return chosen;
}

std::vector<Example> spread_over_classes(std::span<const Example> examples, std::size_t count) {
  const std::vector<Example> shuffled = sample_of(examples, examples.size());
  std::map<int, std::size_t> seen;
  std::vector<std::pair<std::size_t, std::size_t>> turns;  // In its class, and among all.
  turns.reserve(shuffled.size());
  for (const Example& one : shuffled) turns.emplace_back(seen[one.class_index]++, turns.size());
  std::ranges::sort(turns);
  std::vector<Example> chosen(std::min(count, turns.size()));
  for (std::size_t i = 0; i < chosen.size(); ++i) chosen[i] = shuffled[turns[i].second];
  return chosen;
}

}  // namespace fulmar
