#include "fulmar/jobs/evaluation/evaluator.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <opencv2/core/utility.hpp>

#include "fulmar/evaluate/copies.h"
#include "fulmar/formats/annotations/found_objects.h"
#include "fulmar/jobs/threads.h"

namespace fulmar {
namespace {

bool holds(const std::vector<std::uint64_t>& sorted, std::uint64_t fingerprint) {
  return std::ranges::binary_search(sorted, fingerprint);
}

std::string split_to_score(const std::vector<ImageOnOffer>& offered,
                           const EvaluateOptions& options) {
  const auto has = [&](std::string_view split) {
    return std::ranges::find(offered, split, &ImageOnOffer::split) != offered.end();
  };
  if (options.split.empty()) return has("test") ? "test" : has("val") ? "val" : "all";
  if (options.split != "all" && !has(options.split)) {
    throw FileError(options.data, "has no {} split", options.split);
  }
  return options.split;
}

}  // namespace

void EvaluateOptions::declare(Settings& settings) {
  settings.add("data", data, "Labelled files, or a dataset with validated labels").positional();
  settings.add("model", models, "By default the bundled one. Several detectors make an ensemble");
  settings.add("predictions", predictions,
               "Score these in place of a model: a table as `predict` prints it, COCO results, or "
               "a dataset's objects");
  settings.add("out-of-domain", out_of_domain, "Labelled data from elsewhere, to score beside it");
  settings.add("split", split, "By default what the model held out, else test, val or all")
      .choices({"train", "val", "test", "all"});
  settings.add("task", task, "What to score, where the predictions allow several")
      .choices({"detect", "segment", "keypoints"});
  settings.add("by-class", by_class, "Print a row for each class");
  settings.add("by", by, "Print a row for each of these")
      .choices({"domain", "sample", "place", "year", "month", "day"});
  settings.add("out", out, "Write a page of plots and mistakes, NAME.html");
  settings.add("overwrite", overwrite, "Replace the page if it exists");
  unknowns.declare(settings);
  labels.annotations.declare(settings);
  settings.add("targets", labels.targets, "A value to score of a regression; by default all");
  settings.add("min-score", find.min_score, "Found objects count from this score; mAP takes all")
      .range(0, 1);
  find.declare(settings);
  settings.add("classes", classes, "For a YOLO export that names none; may be repeated");
  settings.add("any-class", any_class, "Score the finding of objects, whatever they are called");
  settings.add("most-found", most_found, "For mAP, in an image and class; COCO takes 100")
      .range(1, 1000000);
  settings.add("pck-tolerance", pck_tolerance, "As a share of an object's longer side")
      .range(0.001, 1);
  declare_threads(settings, threads);
  settings.add("seed", seed, "For the bootstrap intervals");
}

void for_each_in_parallel(std::size_t count, std::optional<int> threads, Progress& progress,
                          std::string_view stage, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> done = 0;
  run_on_threads(threads, [&] {
    tbb::parallel_for(std::size_t{0}, count, [&](std::size_t i) {
      progress.throw_if_cancelled();
      work(i);
      progress.update(stage, ++done, count);
    });
  });
}

ImageSubset Evaluator::main_images(std::size_t first) const {
  ImageSubset subset;
  for (std::size_t i = first; i < images.size(); ++i) {
    if (!images[i].is_aside) subset.push_back(i);
  }
  return subset;
}

void Evaluator::warn(const std::string& message) {
  if (std::ranges::count(warnings, message) > 0) return;
  warnings.push_back(message);
  progress_.warn(message);
}

std::vector<Evaluator::Chosen> Evaluator::choose(const std::vector<ImageOnOffer>& offered,
                                                 const EvaluateOptions& options) {
  try {
    record = split_record_from_json(metadata["split"]);
  } catch (const Error& error) {
    throw FileError(options.models.at(0), "{}", error.what());
  }
  std::string split = split_to_score(offered, options);
  const auto in_split = [&](std::size_t i) { return split == "all" || offered[i].split == split; };
  const bool is_open = options.split.empty();
  std::vector<std::uint64_t> fingerprints(offered.size());
  const auto read_fingerprint = [&](std::size_t i) {
    try {
      if (in_split(i) || (is_open && !record.tested.empty())) {
        fingerprints[i] = fingerprint_of(offered[i].read());
      }
    } catch (const FileError&) {
      fingerprints[i] = 0;  // It is named when its turn comes to be scored.
    }
  };
  if (!record.trained.empty()) {
    for_each_in_parallel(offered.size(), options.threads, progress_, "Reading images",
                         read_fingerprint);
  }
  const bool has_own_test = is_open && std::ranges::any_of(fingerprints, [&](std::uint64_t one) {
                              return holds(record.tested, one);
                            });

  Domain domain = record.domain;
  for (const ImageOnOffer& image : offered) {
    if (image.split == "train" && !options.predictions.empty()) domain.add(*image.origin);
  }
  std::vector<Chosen> fresh;
  std::vector<Chosen> familiar;
  for (std::size_t i = 0; i < offered.size(); ++i) {
    const bool is_aside = is_open && holds(record.in_domain, fingerprints[i]);
    if (has_own_test ? !is_aside && !holds(record.tested, fingerprints[i]) : !in_split(i)) continue;
    const ImageOrigin& origin = *offered[i].origin;
    (holds(record.trained, fingerprints[i]) ? familiar : fresh)
        .push_back({i, {origin, domain.contains(origin), is_aside}});
  }
  const bool leaves_out =
      is_open && std::ranges::any_of(fresh, [](const Chosen& one) { return !one.image.is_aside; });
  if (leaves_out && !familiar.empty()) {
    progress_.note(
        fmt::format("Left out {} images that the model was trained on", familiar.size()));
  } else if (!leaves_out) {
    if (!familiar.empty()) {
      warn("the model was trained on some of these images, so the scores are too high");
    }
    fresh.insert(fresh.end(), familiar.begin(), familiar.end());
    std::ranges::sort(fresh, {}, &Chosen::position);
    for (Chosen& one : fresh) one.image.is_aside = false;
  }
  if (has_own_test || (split == "all" && leaves_out && !familiar.empty())) split = "held_out";
  facts.emplace_back("split", split);
  return fresh;
}

std::unique_ptr<Evaluator> evaluator_for(const EvaluateOptions& options, Progress& progress) {
  if (!options.predictions.empty()) {
    if (!options.models.empty()) throw UsageError("give --model or --predictions, not both");
    std::optional<FoundObjects> found = read_found_objects(options.predictions);
    if (found) return image_evaluator(std::make_shared<FoundObjects>(std::move(*found)), progress);
  } else if (!options.models.empty() && ImageModel::recognises(options.models[0])) {
    return image_evaluator(nullptr, progress);
  }
  if (options.models.size() > 1) throw UsageError("give one classifier");
  return crop_evaluator(progress);
}

}  // namespace fulmar
