// `split` shows how `train` would divide some data.

#include <algorithm>

#include "fulmar/evaluate/cards.h"
#include "fulmar/evaluate/groups.h"
#include "fulmar/formats/labelled_crops.h"
#include "fulmar/jobs/evaluation/details.h"
#include "fulmar/jobs/evaluation/evaluator.h"
#include "fulmar/jobs/threads.h"

namespace fulmar {
namespace {

struct ShowSplitOptions {
  Path data;
  std::string task = "classify";
  AnnotatedDataOptions labels;
  SplitOptions split;
  Path card;
  bool overwrite = false;
  std::optional<int> threads;
  std::uint64_t seed = 0;

  void declare(Settings& settings) {
    settings.add("data", data, "Labelled files, or a dataset with validated labels").positional();
    settings.add("task", task, "What would be learnt")
        .choices({"classify", "detect", "segment", "keypoints", "regress"});
    labels.annotations.declare(settings);
    split.declare(settings);
    settings.add("card", card, "Write the dataset's card, NAME.md");
    settings.add("overwrite", overwrite, "Replace the card if it exists");
    declare_threads(settings, threads);
    settings.add("seed", seed, "As for `train`");
  }
};

struct ListedImages {
  std::vector<std::string> names;
  std::vector<SplitItem> items;
  std::vector<std::string> classes;
  std::vector<std::vector<int>> objects;  // The classes in each image, unless it is a crop.
  std::function<cv::Mat(std::size_t)> read;
};

ListedImages list_crops(const ShowSplitOptions& options, Progress& progress) {
  const auto data = std::make_shared<LabelledCrops>(options.data, progress);
  ListedImages listed{.read = [data](std::size_t i) { return data->read(data->crops[i]); }};
  ClassNumbers classes;
  for (const LabelledCrop& crop : data->crops) {
    listed.names.push_back(crop.name);
    listed.items.push_back({classes.of(crop.label), crop.split, crop.origin});
  }
  for (int i = 0; i < classes.count(); ++i) listed.classes.push_back(classes[i]);
  return listed;
}

ListedImages list_images(const ShowSplitOptions& options, ImageTask task, Progress& progress) {
  const auto data = std::make_shared<AnnotatedData>(
      read_annotated_data(options.data, task, options.labels, progress));
  ListedImages listed{.read = [data](std::size_t i) { return data->read(data->images[i]); }};
  for (const AnnotationClass& one : data->classes) listed.classes.push_back(one.name);
  for (const AnnotatedImage& image : data->images) {
    listed.names.push_back(image.file.empty() ? image.name : image.file.string());
    std::vector<int>& classes = listed.objects.emplace_back();
    for (const Annotation& object : image.objects) classes.push_back(object.class_index);
  }
  for (const int rarest : rarest_classes(listed.objects)) {
    const std::size_t i = listed.items.size();
    listed.items.push_back({rarest, data->images[i].split, data->origins[i]});
  }
  return listed;
}

void show_split(ShowSplitOptions& options, JobContext& context) {
  std::optional<StagedOutput> card;
  if (!options.card.empty()) card.emplace(options.card, options.overwrite);
  const std::optional<ImageTask> task = image_task_named(options.task);
  ListedImages all =
      task ? list_images(options, *task, context.progress) : list_crops(options, context.progress);
  for_each_in_parallel(all.items.size(), options.threads, context.progress, "Reading images",
                       [&](std::size_t i) {
                         try {
                           all.items[i].signature = signature_of(all.read(i));
                         } catch (const FileError& error) {
                           context.progress.warn(fmt::format("left out {}", error.what()));
                           all.names[i].clear();
                         }
                       });
  ListedImages read;
  for (std::size_t i = 0; i < all.items.size(); ++i) {
    if (all.names[i].empty()) continue;
    read.names.push_back(std::move(all.names[i]));
    read.items.push_back(std::move(all.items[i]));
    if (task) read.objects.push_back(std::move(all.objects[i]));
  }
  if (read.items.empty()) throw FileError(options.data, "none of its images can be read");

  const SplitPlan plan = plan_split(read.items, options.split, options.seed, context.progress);
  constexpr std::array kRoleNames = {"left_out", "train", "in_domain", "val", "test"};
  context.output.columns({"file", "label", "split", "sample", "time"});
  for (std::size_t i = 0; i < read.items.size(); ++i) {
    const ImageOrigin& origin = read.items[i].origin;
    context.output.row({read.names[i], task ? "" : all.classes[read.items[i].class_index],
                        kRoleNames[static_cast<int>(plan.roles[i])], origin.sample,
                        origin.time ? format_time(*origin.time) : ""});
  }
  context.output.fact("copies", plan.copies);
  context.output.fact("copies_left_out", plan.copies_left_out);
  if (!card) return;
  const Path name = canonical(options.data).filename();
  write_file(card->path(), dataset_card(name, all.classes, read.items, plan, read.objects));
  card->publish();
}

const JobRegistration<ShowSplitOptions> registration(
    "split", "List which images `train` would learn from, validate on and test on", show_split);

}  // namespace
}  // namespace fulmar
