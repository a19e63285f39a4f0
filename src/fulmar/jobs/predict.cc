#include <fmt/ranges.h>

#include <algorithm>

#include "fulmar/formats/annotations/source.h"
#include "fulmar/formats/labelled_crops.h"
#include "fulmar/formats/write_whole.h"
#include "fulmar/jobs/crop_classifier.h"
#include "fulmar/jobs/find/find_in_images.h"
#include "fulmar/jobs/input_files.h"
#include "fulmar/jobs/job.h"
#include "fulmar/jobs/predict_shard.h"
#include "fulmar/jobs/stored_answer.h"
#include "fulmar/jobs/threads.h"
#include "fulmar/store/rows.h"
#include "fulmar/store/selection.h"

namespace fulmar {
namespace {

struct PredictOptions {
  std::vector<Path> input;
  Path model;
  double min_score = 0;
  ImagePredictOptions images;
  UnknownRule unknowns;
  bool probabilities = false;
  ShardOption shard;
  std::optional<int> threads;

  void declare(Settings& settings) {
    settings.add("input", input, "Image files, videos and folders of them, or one dataset")
        .positional();
    settings.add("model", model, "A model from `train`; by default the bundled one");
    settings
        .add("min-score", min_score,
             "A file with a lower score is labelled unknown; a detector leaves such objects out")
        .range(0, 1);
    images.declare(settings);
    unknowns.declare(settings);
    settings.add("probabilities", probabilities, "Print the probability of every class");
    shard.declare(settings);
    declare_threads(settings, threads);
  }
};

// Counts unknowns, and watches for drift in the whole input and in each of its samples.
class Strangeness {
 public:
  Strangeness(const Classifier& model, const UnknownRule& rule) : model_(model), rule_(rule) {}

  void add(const Classification& result, const std::string& sample = "") {
    if (!result.novelty) return;
    unknown_ += rule_.is_unknown(result.novelty) ? 1 : 0;
    for (DriftWatch* watch : {&whole_, &samples_[sample]}) {
      watch->add(*model_.novelty_model(), result.best_class, *result.novelty);
    }
  }

  void report(JobContext& context) const {
    constexpr std::size_t kNamed = 5;
    if (!whole_.drift()) return;
    std::vector<std::string_view> drifted;
    for (const auto& [name, watch] : samples_) {
      if (watch.has_drifted()) drifted.push_back(name);
    }
    const bool warns = whole_.has_drifted() || !drifted.empty();
    if (warns) {
      context.progress.warn(fmt::format(
          "{} have drifted from those that the model {} learnt from, so expect more mistakes than "
          "its scores say. Label some at random and `evaluate` it on them, or train it again",
          whole_.has_drifted()
              ? "these images"
              : fmt::format(
                    "the images of {} of {} samples (such as {})", drifted.size(), samples_.size(),
                    fmt::join(std::span(drifted).first(std::min(kNamed, drifted.size())), ", ")),
          model_.name()));
    }
    context.output.fact("unknown", unknown_);
    context.output.fact("drift", whole_.drift());
    context.output.fact("drifted", warns);
  }

 private:
  const Classifier& model_;
  UnknownRule rule_;
  std::size_t unknown_ = 0;
  DriftWatch whole_;
  std::map<std::string, DriftWatch> samples_;
};

std::vector<std::string> file_columns(const PredictOptions& options, const ModelInfo& info) {
  std::vector<std::string> columns = {"file", "label", "best_label", "score", "novelty"};
  for (const std::string& tag : info.tags) columns.push_back(tag + "_score");
  if (!options.probabilities) return columns;
  for (const std::string& name : info.classes) columns.push_back("probability_" + name);
  return columns;
}

bool is_too_small(const ClassifiedCrop& crop, const Classifier& model) {
  return std::max(crop.size_px.width, crop.size_px.height) < model.min_size_px();
}

std::vector<Cell> file_row(const PredictOptions& options, const Classifier& model, const Path& file,
                           const ClassifiedCrop& result) {
  const std::string_view best = model.classes()[result.best_class];
  std::string_view label = best;
  if (result.score < options.min_score || options.unknowns.is_unknown(result.novelty)) {
    label = kUnknownLabel;
  }
  if (is_too_small(result, model)) label = kTooSmall;
  std::vector<Cell> row = {file.string(), label, best, result.score, result.novelty};
  row.insert(row.end(), result.tag_scores.begin(), result.tag_scores.end());
  if (options.probabilities) {
    row.insert(row.end(), result.probabilities.begin(), result.probabilities.end());
  }
  return row;
}

std::vector<Path> image_files(const std::vector<Path>& inputs, Shard shard) {
  const std::vector<Path> files = input_files(inputs, "images", is_image_file);
  return {files.begin() + shard.begin(std::ssize(files)),
          files.begin() + shard.end(std::ssize(files))};
}

void predict_files(const std::vector<Path>& files, const PredictOptions& options,
                   CropClassifier& classifier, TableSink& table, JobContext& context) {
  const Classifier& model = classifier.model;
  Strangeness strangeness(model, options.unknowns);
  // The header waits for the first stretch, which may fail. An empty shard has one too.
  for (std::size_t first = 0; first == 0 || first < files.size();
       first += CropClassifier::kStretch) {
    const auto results =
        classifier.classify(std::min(CropClassifier::kStretch, files.size() - first),
                            [&](std::size_t i) { return read_crop_file(files[first + i]); });
    if (!files.empty() && classifier.unreadable == files.size())
      throw Error("no image could be read");
    if (first == 0) table.columns(file_columns(options, model.info()));
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (!results[i]) continue;
      if (!is_too_small(*results[i], model)) strangeness.add(*results[i]);
      table.row(file_row(options, model, files[first + i], *results[i]));
    }
    context.progress.update("Classifying", first + results.size(), files.size());
  }
  strangeness.report(context);
}

void predict_into_csv(const std::vector<Path>& files, const PredictOptions& options,
                      CropClassifier& classifier, JobContext& context) {
  const Path& out = options.images.out;
  if (extension_of(out) != ".csv") {
    throw UsageError(
        "--out takes NAME.csv for the labels of files; `import` them to get a dataset");
  }
  write_whole(out, options.images.overwrite, [&](std::ostream& stream) {
    CsvWriter table(stream);
    predict_files(files, options, classifier, table, context);
  });
  context.output.fact("out", out.string());
}

// Each stretch is a transaction, so other writers get their turn, and a second run repeats it all.
std::optional<RowId> predict_objects(Dataset& dataset, ObjectRange range,
                                     const PredictOptions& options, CropClassifier& classifier,
                                     JobContext& context) {
  constexpr std::string_view kWithCrops =
      "FROM objects JOIN crops ON object_id = id WHERE NOT retired AND id BETWEEN ? AND ?";
  const auto total = *dataset.value<std::size_t>(fmt::format("SELECT count(*) {}", kWithCrops),
                                                 range.first, range.last);
  const Classifier& model = classifier.model;
  const StoredCrops crops(dataset);
  const std::string next_stretch = fmt::format(
      "SELECT id, sample_id, max(box_width_px, box_height_px) {} ORDER BY id LIMIT ?", kWithCrops);
  std::map<RowId, std::string> sample_names;
  for (const SampleRecord& sample : read_samples(dataset)) sample_names[sample.id] = sample.name;
  Strangeness strangeness(model, options.unknowns);
  std::optional<StoredModel> stored;
  std::size_t classified = 0;
  std::size_t too_small = 0;
  for (RowId last = range.first - 1;;) {
    std::vector<RowId> large;
    std::vector<RowId> small;
    std::map<RowId, RowId> sample_of;
    for (Query query(dataset, next_stretch, last + 1, range.last, CropClassifier::kStretch);
         query.next();) {
      last = query.get<RowId>();
      query.read(sample_of[last]);
      const double size_px = query.get<std::optional<double>>().value_or(INFINITY);
      (size_px < model.min_size_px() ? small : large).push_back(last);
    }
    if (large.empty() && small.empty()) break;
    const auto results =
        classifier.classify(large.size(), [&](std::size_t i) { return crops.read(large[i]); });

    Transaction transaction(dataset);
    if (!stored) {
      add_run(dataset, "predict", context.settings.to_json());
      stored = save_model(dataset, model.name(), model.sha256(), model.classes(),
                          model.name() == "bundled");
    }
    for (const RowId id : small) save_prediction(dataset, id, stored->id, {}, {});
    for (std::size_t i = 0; i < large.size(); ++i) {
      if (!results[i]) continue;
      ModelAnswer answer = answer_of(*results[i], model, options.unknowns);
      answer.taxon_id = stored->taxon_ids[results[i]->best_class];
      save_model_answer(dataset, large[i], stored->id, answer);
      strangeness.add(*results[i], sample_names[sample_of[large[i]]]);
      ++classified;
    }
    transaction.commit();
    too_small += small.size();
    context.progress.update("Classifying", classified + too_small, total);
  }
  context.output.fact("classified", classified);
  context.output.fact("too_small", too_small);
  strangeness.report(context);
  return stored ? std::optional(stored->id) : std::nullopt;
}

void predict(PredictOptions& options, JobContext& context) {
  const Shard shard = options.shard.parse();
  if (const auto dataset = std::ranges::find_if(options.input, is_dataset);
      dataset != options.input.end() && options.input.size() > 1) {
    throw UsageError("give the dataset {} on its own", dataset->string());
  }
  if (ImageModel::recognises(options.model)) {
    if (context.settings.at("min-score").is_given)
      options.images.find.min_score = options.min_score;
    return predict_with_image_model(options.input, options.model, options.images, shard,
                                    options.threads, context);
  }
  options.images.refuse_for_classifier();
  CropClassifier classifier(options.model, options.threads, context.progress);
  if (is_dataset(options.input[0])) {
    if (options.min_score > 0) {
      throw UsageError("a dataset keeps every score; give --min-score to `table` or `report`");
    }
    predict_shard({options.input[0], options.images.out, options.images.overwrite, shard}, context,
                  [&](Dataset& dataset, ObjectRange range) {
                    return predict_objects(dataset, range, options, classifier, context);
                  });
  } else if (!options.images.out.empty()) {
    predict_into_csv(image_files(options.input, shard), options, classifier, context);
  } else {
    predict_files(image_files(options.input, shard), options, classifier, context.output, context);
  }
  context.output.fact("model", classifier.model.name());
  context.output.fact("unreadable", classifier.unreadable);
}

const JobRegistration<PredictOptions> registration(
    "predict", "Label image files, or the objects in a dataset, with a model", predict);

}  // namespace
}  // namespace fulmar
