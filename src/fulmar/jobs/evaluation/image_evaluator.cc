#include <fmt/ranges.h>

#include <algorithm>
#include <list>
#include <utility>

#include "fulmar/core/class_names.h"
#include "fulmar/core/text.h"
#include "fulmar/formats/annotations/found_objects.h"
#include "fulmar/jobs/evaluation/image_findings.h"

namespace fulmar {
namespace {

constexpr double kLowestScore = 0.001;  // Average precision needs the whole curve.
constexpr const char* kAnyClass = "object";

double stated_area_px(const Annotation& object) {
  constexpr std::string_view kKey = R"("area":)";
  const std::size_t at = object.extra.find(kKey);
  const std::string_view rest =
      at == std::string::npos ? "" : std::string_view(object.extra).substr(at + kKey.size());
  return parse_number(rest.substr(0, rest.find_first_of(",}")))
      .value_or(object.box.width * object.box.height);
}

// Where both sides name the same points, their order does not matter.
void arrange_keypoints(Annotation& object, const std::vector<std::string>& from,
                       const std::vector<std::string>& to) {
  if (from == to || object.keypoints.size() != from.size()) return;
  std::vector<Keypoint> arranged;
  for (const std::string& name : to) {
    const auto place = std::ranges::find(from, class_key(name), class_key);
    if (place == from.end()) return;
    arranged.push_back(object.keypoints[place - from.begin()]);
  }
  object.keypoints = std::move(arranged);
}

// What a model or a file found, in its own classes: a list for each chosen image.
struct Answers {
  std::vector<AnnotationClass> classes;
  std::vector<std::optional<std::vector<Annotation>>> objects;  // None if it could not be read.
};

class ImageEvaluator : public Evaluator {
 public:
  ImageEvaluator(std::shared_ptr<FoundObjects> found, Progress& progress)
      : Evaluator(progress), found_(std::move(found)) {}

  void compare(const EvaluateOptions& options) override {
    facts.clear();
    if (!found_) {
      model_ = ImageModel::load(options.models, options.classes);
      metadata = model_->metadata();
      facts.emplace_back("model", model_->name());
    }
    set_rules(options);
    facts.emplace_back("task", name_of(rules_.task));
    AnnotatedDataOptions labels = options.labels;
    labels.annotations.as_stated = rules_.task != ImageTask::kRegress;
    labels.targets = rules_.value_names;
    const AnnotatedData& data =
        runs_.emplace_back(read_annotated_data(options.data, rules_.task, labels, progress_));

    std::vector<ImageOnOffer> offered;
    offered.reserve(data.images.size());
    for (const AnnotatedImage& image : data.images) {
      offered.push_back(
          {image.split, &data.origins[offered.size()], [&] { return data.read(image); }});
    }
    std::vector<Chosen> chosen = choose(offered, options);
    // COCO breaks ties of score in the order of the images' ids.
    std::ranges::stable_sort(
        chosen, {}, [&](const Chosen& one) { return parse_number(data.images[one.position].id); });
    Answers answers = found_ ? place(data, chosen, options) : run_model(data, chosen, options);
    add_images(data, chosen, answers, options);
    make_room_for_crowds(options.most_found.has_value());
  }

  [[nodiscard]] Findings score(const ImageSubset& subset, FindingsDepth depth) const override {
    const auto findings = rules_.task == ImageTask::kRegress ? value_findings : object_findings;
    if (subset.size() == compared_.size()) return findings(compared_, sources_, rules_, depth);
    std::vector<ComparedImage> compared;
    std::vector<ImageSource> sources;
    for (const std::size_t i : subset) {
      compared.push_back(compared_[i]);
      sources.push_back(sources_[i]);
    }
    return findings(compared, sources, rules_, depth);
  }

 private:
  [[nodiscard]] const std::vector<std::string>& offered_values() const {
    return found_ ? found_->value_names : model_->value_names();
  }

  void set_rules(const EvaluateOptions& options) {
    const ImageTask own = found_ ? found_->task : model_->task();
    rules_.task = image_task_named(options.task).value_or(own);
    if (own == ImageTask::kRegress ? rules_.task != own : rules_.task > own) {
      throw UsageError("--task {}: these are predictions of the task {}", options.task,
                       name_of(own));
    }
    rules_.min_score = options.find.min_score;
    if (!rules_.min_score && model_) rules_.min_score = model_->default_min_score();
    // fulmar's own masks share out the foreground, whatever their scores; other models' overlap.
    const bool is_foreign = model_ && !metadata.contains("card");
    rules_.pixel_min_score = is_foreign ? *rules_.min_score : options.find.min_score.value_or(0);
    rules_.detection = {rules_.task == ImageTask::kSegment     ? MatchBy::kMasks
                        : rules_.task == ImageTask::kKeypoints ? MatchBy::kKeypoints
                                                               : MatchBy::kBoxes,
                        options.most_found, options.seed};
    rules_.pck_tolerance = options.pck_tolerance;
    rules_.value_names = options.labels.targets.empty() ? offered_values() : options.labels.targets;
    for (const std::string& name : rules_.value_names) {
      if (std::ranges::count(offered_values(), name) == 0) {
        throw UsageError("--targets {}: the values predicted are {}", name, offered_values());
      }
    }
  }

  Answers place(const AnnotatedData& data, const std::vector<Chosen>& chosen,
                const EvaluateOptions& options) {
    std::vector<std::size_t> positions(chosen.size());
    std::ranges::transform(chosen, positions.begin(), &Chosen::position);
    auto placed = place_found_objects(*found_, options.predictions, data.images, data.classes,
                                      positions, progress_);
    Answers answers{found_->classes};
    for (const std::size_t position : positions)
      answers.objects.emplace_back(std::move(placed[position]));
    const std::size_t missing =
        std::ranges::count_if(answers.objects, [](const auto& one) { return one->empty(); });
    if (rules_.task == ImageTask::kRegress && missing > 0) {
      warn(fmt::format("{} images have no prediction, and are not scored", missing));
    }
    return answers;
  }

  Answers run_model(const AnnotatedData& data, const std::vector<Chosen>& chosen,
                    const EvaluateOptions& options) {
    FindOptions find = options.find;
    find.min_score =
        rules_.pixel_min_score == 0 && rules_.task == ImageTask::kSegment ? 0 : kLowestScore;
    Answers answers{model_->classes()};
    answers.objects.resize(chosen.size());
    for_each_in_parallel(chosen.size(), options.threads, progress_, "Finding", [&](std::size_t i) {
      const AnnotatedImage& image = data.images[chosen[i].position];
      try {
        answers.objects[i] = model_->find(data.read(image), find);
      } catch (const FileError& error) {
        progress_.warn(fmt::format("left out {}", error.what()));
      }
    });
    const std::size_t unreadable = std::ranges::count_if(answers.objects, std::logical_not());
    if (unreadable == chosen.size())
      throw FileError(options.data, "none of its images can be read");
    facts.emplace_back("unreadable", unreadable);
    return answers;
  }

  // The name under which each true class is scored; empty for one that the model is to pass over.
  std::vector<std::string> true_names(const AnnotatedData& data, const Answers& answers,
                                      bool& any_class) {
    std::vector<std::string> names;
    std::vector<std::string> strange;
    for (const AnnotationClass& one : data.classes) {
      const auto index = model_ ? model_->class_of(one.name) : std::nullopt;
      const bool is_distractor = model_ && model_->is_distractor(one.name);
      names.push_back(is_distractor ? "" : index ? answers.classes[*index].name : one.name);
      const bool is_known = std::ranges::any_of(answers.classes, [&](const AnnotationClass& own) {
        return class_key(own.name) == class_key(names.back());
      });
      if (!is_known && !is_distractor) strange.push_back(one.name);
    }
    if (any_class || answers.classes.empty() || strange.empty()) return names;
    any_class = strange.size() == names.size();
    if (any_class) {
      warn("the predictions have none of the labels' classes, so all objects count as one class");
    } else if (model_) {
      warn(fmt::format("objects count as missed if the model never learnt their class: {}",
                       fmt::join(strange, ", ")));
    }
    return names;
  }

  void add_images(const AnnotatedData& data, const std::vector<Chosen>& chosen, Answers& answers,
                  const EvaluateOptions& options) {
    bool any_class = options.any_class || rules_.task == ImageTask::kRegress;
    const std::vector<std::string> names = true_names(data, answers, any_class);
    const auto number_of = [&](const std::string& name) {
      return rules_.classes.of(any_class ? kAnyClass : name);
    };
    std::vector<int> true_numbers(names.size(), -1);
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (names[i].empty() && !data.classes[i].name.empty()) continue;
      true_numbers[i] = number_of(names[i]);
      AnnotationClass& layout = rules_.layouts[true_numbers[i]];
      if (layout.keypoint_names.empty()) layout = data.classes[i];
    }
    std::vector<int> found_numbers;
    found_numbers.reserve(answers.classes.size());
    for (const AnnotationClass& one : answers.classes) found_numbers.push_back(number_of(one.name));

    for (std::size_t i = 0; i < chosen.size(); ++i) {
      if (!answers.objects[i]) continue;
      const AnnotatedImage& image = data.images[chosen[i].position];
      images.push_back(chosen[i].image);
      sources_.push_back({&data, &image});
      ComparedImage& compared = compared_.emplace_back(image.size);
      for (const Annotation& object : image.objects) {
        const int number = true_numbers.empty() ? 0 : true_numbers[object.class_index];
        if (number < 0) continue;
        Annotation& truth = compared.truth.emplace_back(object);
        truth.class_index = number;
        if (rules_.task == ImageTask::kSegment) {  // Once, for all the scores that need it.
          truth.mask = scored_pixels(object, image.size);
          truth.polygons.clear();
        }
        if (rules_.task == ImageTask::kKeypoints)
          compared.truth_areas_px.push_back(stated_area_px(object));
      }
      compared.found = std::move(*answers.objects[i]);
      for (Annotation& object : compared.found) {
        if (rules_.task == ImageTask::kRegress) {
          keep_targets(object);
          continue;
        }
        const std::vector<std::string>& points = answers.classes[object.class_index].keypoint_names;
        object.class_index = found_numbers[object.class_index];
        if (!points.empty())
          arrange_keypoints(object, points, rules_.layouts[object.class_index].keypoint_names);
      }
    }
  }

  void keep_targets(Annotation& object) const {
    const std::vector<BoundedValue> all = std::exchange(object.values, {});
    for (const std::string& name : rules_.value_names) {
      object.values.push_back(
          all[std::ranges::find(offered_values(), name) - offered_values().begin()]);
    }
  }

  // COCO's limit would count every object beyond it as missed.
  void make_room_for_crowds(bool limit_is_given) {
    int crowd = 0;
    for (const ComparedImage& image : compared_) {
      std::map<std::size_t, int> counts;
      for (const Annotation& object : image.truth)
        crowd = std::max(crowd, ++counts[object.class_index]);
    }
    if (crowd <= rules_.detection.most()) return;
    if (limit_is_given) {
      return warn(fmt::format(
          "an image holds {} objects of a class, and mAP and F1 take only {}; raise --most-found",
          crowd, rules_.detection.most()));
    }
    rules_.detection.most_found = 2 * crowd;
    progress_.note(
        fmt::format("An image holds {} objects of a class, so mAP and F1 take up to {}; "
                    "--most-found sets another limit",
                    crowd, 2 * crowd));
  }

  std::shared_ptr<FoundObjects> found_;
  std::optional<ImageModel> model_;
  ImageRules rules_;
  std::list<AnnotatedData> runs_;
  std::vector<ComparedImage> compared_;
  std::vector<ImageSource> sources_;
};

}  // namespace

std::unique_ptr<Evaluator> image_evaluator(std::shared_ptr<FoundObjects> found,
                                           Progress& progress) {
  return std::make_unique<ImageEvaluator>(std::move(found), progress);
}

}  // namespace fulmar
