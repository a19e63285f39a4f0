#include "fulmar/training/train_classifier.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>

#include "fulmar/core/class_names.h"
#include "fulmar/training/classifier_networks.h"
#include "fulmar/training/frozen_heads.h"
#include "fulmar/training/hub.h"
#include "fulmar/training/network_methods.h"
#include "fulmar/training/onnx_writer.h"
#include "fulmar/training/pretrained_format.h"

namespace fulmar {

namespace embedded {
std::string_view bundled_model();
}

namespace {

Backbone backbone_for(const TrainingRun& run) {
  const std::string& name = run.options.backbone;
  return load_backbone(name.empty() ? "dinov2-small" : name, run.progress);
}

// Images a second, forwards: the best of a few tries, of which the first also compiles kernels.
double measure_rate(const Graph& graph, const TrainingRun& run) {
  Trainer network(graph, run.trainer_options());
  Batch batch{.size = network.device().find("GPU") == std::string::npos ? 8 * run.threads : 256};
  for (const auto& [name, id] : graph.inputs) {
    batch.inputs[name].assign(batch.size * element_count(graph.shape(id)), 0.5F);
  }
  double best = 0;
  for (int attempt = 0; attempt < 4; ++attempt) {
    const auto start = std::chrono::steady_clock::now();
    std::ignore = network.run(batch, {"features"});
    best = std::max(
        best, batch.size /
                  std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

SavedClassifier read_earlier(const Path& file) {
  const std::string bytes =
      file == "bundled" ? std::string(embedded::bundled_model()) : read_file(file);
  try {
    return classifier_from_onnx(bytes);
  } catch (const Error& error) {
    throw FileError(file, "{}", error.what());
  }
}

StartingPoint starting_point(const TrainingRun& run) {
  const TrainOptions& options = run.options;
  StartingPoint start;
  if (options.resolution &&
      (options.method == "ailaron" || (options.method == "auto" && !options.from.empty()))) {
    throw UsageError("--resolution cannot change the input of ailaron, or of a model in --from");
  }
  if (!options.from.empty()) {
    if (options.method != "auto" && options.method != "distil") {
      throw UsageError("--from keeps that model's network, so leave out --method {}",
                       options.method);
    }
    start.earlier = read_earlier(options.from);
    const std::string& method = start.earlier->info.method;
    if (options.method == "distil" || (method != "probe" && method != "prototypes")) return start;
    run.progress.note(fmt::format("{} only has a head on frozen features, which is learnt afresh",
                                  options.from.string()));
    start.earlier.reset();
  }
  if (options.method == "compact" || options.method == "ailaron") return start;
  try {
    start.backbone = backbone_for(run);
  } catch (const Error& error) {
    run.progress.throw_if_cancelled();
    if (options.method != "auto" || !options.backbone.empty()) throw;
    run.progress.warn(
        fmt::format("{}. Meanwhile it trains from scratch, which needs more labels", error.what()));
  }
  return start;
}

// What an earlier model learnt from can no longer validate or test.
void inherit(const ModelInfo& earlier, TrainingSet& set, const TrainingRun& run) {
  const std::vector<std::uint64_t> seen = split_record_from_json(earlier.split).trained;
  const auto [first, end] =
      std::ranges::stable_partition(set.validation, [&](const Example& example) {
        return !std::ranges::binary_search(seen, example.fingerprint);
      });
  if (first != end) {
    run.progress.note(
        fmt::format("{} images that the earlier model learnt from do not validate", end - first));
  }
  set.training.insert(set.training.end(), first, end);
  set.validation.erase(first, end);
  set.count_as_trained(seen);

  const auto missing = [](const std::vector<std::string>& names,
                          const std::vector<std::string>& from) {
    std::vector<std::string> absent;
    std::ranges::copy_if(names, std::back_inserter(absent), [&](const std::string& name) {
      return std::ranges::find(from, class_key(name), class_key) == from.end();
    });
    return fmt::format("{}", fmt::join(absent, ", "));
  };
  if (const std::string added = missing(set.info.classes, earlier.classes); !added.empty()) {
    if (run.options.method == "distil")
      throw FileError(run.options.from, "cannot teach {}, which it never learnt", added);
    run.progress.note("New classes: " + added);
  }
  if (const std::string lost = missing(earlier.classes, set.info.classes); !lost.empty()) {
    run.progress.warn("the data has no images of these classes, so the new model lacks them: " +
                      lost);
  }
}

MethodPlan make_plan(const StartingPoint& start, const TrainingSet& set, TrainingRun& run) {
  TrainOptions options = run.options;
  const bool retrains = start.earlier && options.method == "auto";
  const bool slow_earlier =
      retrains && std::ranges::any_of(start.earlier->graph.layers, &Layer::pretrained);
  if (retrains) options.method = slow_earlier ? "finetune" : "compact";
  const auto remembered = [&](const char* name, const std::function<double()>& measure) {
    return std::stod(run.remember(name, [&] { return std::to_string(measure()); }));
  };
  TrainingMeans means{set.training.size(), set.validation.size(), set.info.classes.size()};
  means.backbone_rate = remembered("rate", [&] {
    if (slow_earlier) return measure_rate(start.earlier->graph, run);
    if (!start.backbone) return 0.0;
    const CropFormat format = pretrained_format(*start.backbone, set, options.resolution);
    return measure_rate(frozen_network(format, *start.backbone), run);
  });
  means.seconds = remembered("seconds", [&] { return std::max(run.seconds_left(), 1.0); });
  return plan_method(options, means);
}

}  // namespace

TrainReport train_classifier(TrainingRun& run) {
  const StartingPoint start = starting_point(run);
  TrainingSet set = load_training_set(run);
  if (start.earlier) inherit(start.earlier->info, set, run);
  const MethodPlan plan = make_plan(start, set, run);
  const bool retrains = start.earlier && plan.method != "distil";
  set.info.method = retrains ? start.earlier->info.method : plan.method;
  set.info.views = plan.views;
  run.progress.note(
      fmt::format("Method {}{}: {} images in {} classes, {} more to validate", set.info.method,
                  plan.reason.empty() ? "" : ", since " + plan.reason, set.training.size(),
                  set.info.classes.size(), set.validation.size()));
  if (!plan.reason.empty() && plan.method != "compact") {
    run.progress.note("This is a model for use ashore. For a vehicle, add --method distil");
  }
  if (plan.method != "probe" && plan.method != "prototypes")
    return train_networks(plan, start, set, run);
  const PreparedCrops crops(set, pretrained_format(*start.backbone, set, run.options.resolution),
                            run);
  set.info.crop = crops.format;
  set.info.min_size_px = crops.min_size_px();
  return train_frozen_head(plan, *start.backbone, set, crops, run);
}

TrainReport write_embedder(TrainingRun& run) {
  const Backbone backbone = backbone_for(run);
  const ModelInfo info{
      .method = "embed",
      .classes = {"object"},
      .crop = backbone_format(backbone, true, run.options.resolution),
      .card = fmt::format("The embedding of {}, as it was published.\n", backbone.name)};
  Graph graph = frozen_network(info.crop, backbone);
  graph.outputs.erase("pooled");
  add_answers(graph, graph.outputs.at("features"), info);
  run.publish(classifier_to_onnx(Trainer(graph, run.trainer_options()).graph(), info));
  return {{{"backbone", backbone.name}}};
}

}  // namespace fulmar
