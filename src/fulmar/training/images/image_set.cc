#include "fulmar/training/images/image_set.h"

#include <fmt/ranges.h>
#include <tbb/parallel_for.h>

#include "fulmar/core/class_names.h"
#include "fulmar/core/random.h"
#include "fulmar/evaluate/cards.h"
#include "fulmar/evaluate/groups.h"
#include "fulmar/formats/image_header.h"
#include "fulmar/formats/labelled_crops.h"
#include "fulmar/training/class_groups.h"

namespace fulmar {
namespace {

void add_background(const Path& folder, AnnotatedData& data, Progress& progress) {
  if (!is_directory(folder)) throw FileError(folder, "is neither a class nor a folder of images");
  const std::size_t before = data.images.size();
  for (const Path& file : list_crop_files(folder)) {
    try {
      const ImageHeader header = read_image_header(read_file(file));
      data.images.push_back({.name = file.string(),
                             .split = "background",
                             .file = file,
                             .size = header.upright_size(),
                             .orientation = header.orientation});
      data.origins.push_back(origin_in_name(file.filename().native()));
    } catch (const Error& error) {
      progress.warn(fmt::format("{}: {}; it is left out", file.string(), error.what()));
    }
  }
  if (data.images.size() == before) throw FileError(folder, "holds no images");
  data.read = [read = data.read](const AnnotatedImage& image) {
    return image.split == "background" ? load_pixels(image) : read(image);
  };
}

// Merges classes, and puts the distractors last.
void arrange_classes(const TrainOptions& options, ImageTrainingSet& set, Progress& progress) {
  AnnotatedData& data = set.data;
  ImageModelInfo& info = set.info;
  std::vector<bool> distracts(data.classes.size());
  for (const std::string& name : options.distractors) {
    const auto found = std::ranges::find(data.classes, class_key(name),
                                         [](const auto& each) { return class_key(each.name); });
    if (found == data.classes.end()) {
      add_background(name, data, progress);
    } else {
      distracts[found - data.classes.begin()] = true;
    }
  }
  const ClassGroups groups(options);
  std::vector<AnnotationClass> arranged;
  std::vector<std::size_t> new_index(data.classes.size());
  for (const bool distractors : {false, true}) {
    for (std::size_t index = 0; index < data.classes.size(); ++index) {
      if (distracts[index] != distractors) continue;
      AnnotationClass each = data.classes[index];
      if (info.task != ImageTask::kKeypoints || distractors) each = {each.name};
      if (distractors) {
        info.distractors.push_back(each.name);
      } else if (const std::string group = options.images.label.empty() ? groups.group_of(each.name)
                                                                        : options.images.label;
                 group != each.name) {
        info.merged[std::exchange(each.name, group)] = group;
      }
      const auto same = std::ranges::find(arranged, each.name, &AnnotationClass::name);
      new_index[index] = same - arranged.begin();
      if (same == arranged.end()) {
        arranged.push_back(std::move(each));
      } else if (same->keypoint_names != each.keypoint_names) {
        throw Error("the classes that make up {} have different keypoints", each.name);
      }
    }
    if (!distractors) info.classes = arranged;
  }
  if (info.classes.empty())
    throw UsageError("every class is a distractor, so none is left to find");
  data.classes = std::move(arranged);
  for (AnnotatedImage& image : data.images) {
    for (Annotation& object : image.objects) {
      object.class_index = new_index[object.class_index];
      if (data.classes[object.class_index].keypoint_names.empty()) object.keypoints.clear();
    }
  }
}

// Also drops the images that cannot be read.
std::vector<SplitItem> split_items(AnnotatedData& data, Progress& progress) {
  std::vector<SplitItem> items(data.images.size());
  std::vector<std::string> failures(items.size());
  std::atomic<std::size_t> done = 0;
  tbb::parallel_for(std::size_t{0}, items.size(), [&](std::size_t index) {
    progress.throw_if_cancelled();
    progress.update("Reading images", ++done, items.size());
    try {
      items[index].signature = signature_of(data.read(data.images[index]));
    } catch (const FileError& error) {
      failures[index] = error.what();
    }
  });
  std::vector<AnnotationProblem> problems;
  std::vector<AnnotatedImage> images;
  std::vector<SplitItem> kept;
  std::vector<std::vector<int>> objects;
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (!failures[index].empty()) {
      problems.push_back({"unreadable_images", failures[index] + "; it is left out"});
      continue;
    }
    const AnnotatedImage& image = images.emplace_back(std::move(data.images[index]));
    kept.push_back({0, image.split, data.origins[index], items[index].signature});
    std::vector<int>& classes = objects.emplace_back();
    for (const Annotation& object : image.objects) classes.push_back(object.class_index);
  }
  for (std::size_t index = 0; const int rarest : rarest_classes(objects)) {
    kept[index++].class_index = rarest;
  }
  warn_of_problems(problems, progress);
  data.images = std::move(images);
  data.origins.clear();
  return kept;
}

void count_objects(const TrainOptions& options, ImageTrainingSet& set, Progress& progress) {
  set.class_counts.resize(set.data.classes.size());
  for (const std::size_t index : set.training) {
    const std::vector<Annotation>& objects = set.data.images[index].objects;
    set.background_images += objects.empty() ? 1 : 0;
    for (const Annotation& object : objects) {
      set.class_counts[object.class_index] += object.difficult || object.crowd ? 0 : 1;
      double all = object.class_index + object.box.x + object.box.width + area(object.mask);
      for (const Keypoint& point : object.keypoints) all += point.x + point.y;
      for (const BoundedValue& each : object.values) all += each.value;
      set.digest = Random(set.digest, std::bit_cast<std::uint64_t>(all))();
    }
  }
  std::vector<std::string> unseen;
  for (std::size_t index = 0; index < set.info.classes.size(); ++index) {
    if (set.class_counts[index] == 0) unseen.push_back(set.info.classes[index].name);
  }
  if (unseen.size() == set.info.classes.size()) {
    throw FileError(options.data, "no object is left in the images for training");
  }
  if (!unseen.empty()) {
    progress.warn(fmt::format("no training image shows {}, which the model will never find",
                              fmt::join(unseen, ", ")));
  }
  if (set.info.classes.size() == 1 && set.info.task != ImageTask::kRegress) {
    progress.note(fmt::format("There is one class, {}; all else is learnt as background",
                              set.info.classes[0].name));
  }
}

}  // namespace

ImageTrainingSet load_image_set(const TrainOptions& options, Progress& progress) {
  const ImageTask task = *image_task_named(options.task);
  ImageTrainingSet set{
      .data = read_annotated_data(options.data, task,
                                  {options.images.annotations, options.images.targets}, progress),
      .info = {.task = task}};
  AnnotatedData& data = set.data;
  arrange_classes(options, set, progress);
  for (const Path& folder : options.images.background) add_background(folder, data, progress);
  std::vector<SplitItem> items = split_items(data, progress);

  // Images of background only train, so that they change no split and no score.
  std::erase_if(items, [](const SplitItem& item) { return item.given == "background"; });
  const SplitPlan plan = plan_split(items, options.split, options.seed, progress);
  std::vector<std::vector<int>> classes_by_image(items.size());
  for (std::size_t index = 0; index < data.images.size(); ++index) {
    const SplitRole role = index < items.size() ? plan.roles[index] : SplitRole::kTrain;
    if (role == SplitRole::kTrain) set.training.push_back(index);
    if (role == SplitRole::kValidate) set.validation.push_back(index);
    if (index >= items.size()) continue;
    set.digest = Random(set.digest, items[index].signature.fingerprint + static_cast<int>(role))();
    for (const Annotation& object : data.images[index].objects) {
      classes_by_image[index].push_back(static_cast<int>(object.class_index));
    }
  }
  count_objects(options, set, progress);
  std::vector<std::string> names;
  names.reserve(data.classes.size());
  for (const AnnotationClass& each : data.classes) names.push_back(each.name);
  set.split = plan.record;
  set.card = dataset_card(options.data.filename(), names, items, plan, classes_by_image);
  return set;
}

}  // namespace fulmar
