#include "fulmar/training/classifier_networks.h"

#include <algorithm>

#include "fulmar/core/class_names.h"

namespace fulmar {
namespace {

constexpr double kDropShare = 0.2;

LayerId activate(Graph& graph, LayerId from) { return graph.relu(graph.batch_norm(from)); }

LayerId image_input(Graph& graph, const CropFormat& format) {
  return graph.input(kImageInput, {format.channels, format.height_px, format.width_px});
}

LayerId size_input(Graph& graph) { return graph.input(kSizeInput, {SizeFeatures().size()}); }

Graph answering(Graph graph, LayerId features, const ModelInfo& info) {
  graph.outputs["features"] = features;
  add_answers(graph, graph.dropout(features, kDropShare), info);
  return graph;
}

CropFormat four_by_three(int width_px, int step_px, bool colour) {
  const auto rounded = [&](double px) { return step_px * std::max(1, cvRound(px / step_px)); };
  return {rounded(width_px), rounded(0.75 * rounded(width_px)), colour ? 3 : 1};
}

// One dense layer that does the work of several, each with its own input, and adds them up.
LayerId join_dense(Graph& graph, const std::vector<LayerId>& parts,
                   std::span<const double> shares) {
  const std::int64_t rows = graph.shape(parts[0])[0];
  std::vector<LayerId> inputs;
  inputs.reserve(parts.size());
  for (const LayerId part : parts) inputs.push_back(graph.layers[part].inputs[0]);
  std::vector<float> weight;
  std::vector<float> bias(rows);
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const std::vector<WeightArray>& own = graph.layers[parts[i]].weights;
      const std::int64_t width = graph.shape(inputs[i])[0];
      for (const float value : std::span(*own[0]).subspan(row * width, width)) {
        weight.push_back(shares[i] * value);
      }
      bias[row] += shares[i] * (*own[1])[row];
    }
  }
  const LayerId joined = graph.dense(graph.concatenate(inputs), rows);
  graph.set_weight(joined, 0, std::move(weight));
  graph.set_weight(joined, 1, std::move(bias));
  return joined;
}

// A new row starts as the mean of the old ones: neither likely nor unlikely.
void carry_rows(Graph& graph, LayerId old, const std::vector<std::string>& old_names, LayerId fresh,
                const std::vector<std::string>& names) {
  for (std::size_t which = 0; which < 2; ++which) {
    const std::vector<float>& known = *graph.layers[old].weights[which];
    const std::size_t width = known.size() / old_names.size();
    std::vector<float> mean(width);
    for (std::size_t i = 0; i < known.size(); ++i) mean[i % width] += known[i] / old_names.size();
    std::vector<float> values;
    for (const std::string& name : names) {
      const auto found = std::ranges::find(old_names, class_key(name), class_key);
      const float* row =
          found == old_names.end() ? mean.data() : &known[(found - old_names.begin()) * width];
      values.insert(values.end(), row, row + width);
    }
    graph.set_weight(fresh, which, std::move(values));
  }
}

}  // namespace

CropFormat compact_format(bool colour, std::optional<int> width_px) {
  return four_by_three(width_px.value_or(64), 4, colour);
}

CropFormat ailaron_format() {
  return {.height_px = 64, .channels = 3, .aligned = false, .margin = 1, .stretch = 1};
}

CropFormat backbone_format(const Backbone& backbone, bool colour, std::optional<int> width_px) {
  return four_by_three(width_px.value_or(backbone.is_transformer ? 112 : 128), backbone.stride_px,
                       colour);
}

// Strides do the pooling, and widths are multiples of the 16 floats in a vector register.
Graph compact_network(const ModelInfo& info, double width, bool coarse_stem) {
  Graph graph;
  const int stride = coarse_stem ? std::max(2, cvRound(info.crop.width_px / 32.0)) : 2;
  LayerId x =
      activate(graph, graph.convolution(image_input(graph, info.crop), 16, stride + 2, stride));
  for (const int usual : {48, 96, 160}) {
    const int channels = 16 * std::max(1, cvRound(width * usual / 16));
    x = activate(graph, graph.convolution(x, channels, 3, 2));
    x = activate(graph, graph.convolution(x, channels, 3));
  }
  x = graph.concatenate({graph.global_average(x), size_input(graph)});
  x = activate(graph, graph.dense(x, 256));
  return answering(std::move(graph), x, info);
}

Graph ailaron_network(const ModelInfo& info) {
  Graph graph;
  LayerId x = image_input(graph, info.crop);
  for (const int channels : {64, 128, 256, 512}) {
    x = graph.max_pool(activate(graph, graph.convolution(x, channels, 3)));
  }
  x = graph.flatten(activate(graph, graph.convolution(x, 512, 3)));
  for (const int features : {512, 256, 256}) x = graph.relu(graph.dense(x, features));
  return answering(std::move(graph), x, info);
}

Graph finetuning_network(const ModelInfo& info, const Backbone& backbone, const BackboneUse& use) {
  Graph graph;
  const LayerId seen =
      add_backbone(graph, image_input(graph, info.crop), backbone, use).back().pooled;
  // Two numbers would drown among the backbone's hundreds.
  const LayerId size = activate(graph, graph.dense(size_input(graph), 64));
  const LayerId x = activate(graph, graph.dense(graph.concatenate({seen, size}), 512));
  return answering(std::move(graph), x, info);
}

Graph frozen_network(const CropFormat& format, const Backbone& backbone) {
  Graph graph;
  const std::vector<BackboneStage> stages =
      add_backbone(graph, image_input(graph, format), backbone, {.frozen_stages = backbone.stages});
  const BackboneStage& middle = stages[(2 * stages.size() - 1) / 3];
  std::vector<LayerId> summaries;
  std::vector<LayerId> parts;
  for (const LayerId pooled : {middle.pooled, stages.back().pooled}) {
    const std::vector<LayerId>& token_and_mean = graph.layers[pooled].inputs;
    summaries.push_back(backbone.is_transformer ? token_and_mean[0] : pooled);
    if (backbone.is_transformer) parts.push_back(token_and_mean[1]);
  }
  parts.push_back(graph.outputs["features"] = graph.concatenate(summaries));
  parts.push_back(size_input(graph));
  graph.outputs["pooled"] = graph.concatenate(parts);
  return graph;
}

void add_answers(Graph& graph, LayerId from, const ModelInfo& info) {
  graph.outputs["logits"] = graph.dense(from, info.classes.size());
  if (!info.tags.empty()) graph.outputs["tag_logits"] = graph.dense(from, info.tags.size());
}

Graph join_networks(std::span<const Graph> members, std::span<const double> shares) {
  if (members.size() == 1) return members[0];
  Graph graph;
  std::map<std::string, std::vector<LayerId>> parts;
  for (const Graph& member : members) {
    for (const auto& [name, id] : graph.include(member)) parts[name].push_back(id);
  }
  for (const auto& [name, ids] : parts) {
    // Embeddings are stored for every object, so only two members make them.
    graph.outputs[name] =
        name == "features" ? graph.concatenate({ids[0], ids[1]}) : join_dense(graph, ids, shares);
  }
  return graph;
}

Graph with_new_answers(Graph graph, const ModelInfo& old, const ModelInfo& info) {
  const std::map<std::string, LayerId> before = graph.outputs;
  graph.outputs.erase("tag_logits");
  add_answers(graph, graph.layers[before.at("logits")].inputs[0], info);
  carry_rows(graph, before.at("logits"), old.classes, graph.outputs.at("logits"), info.classes);
  if (!old.tags.empty() && !info.tags.empty()) {
    carry_rows(graph, before.at("tag_logits"), old.tags, graph.outputs.at("tag_logits"), info.tags);
  }
  return graph;
}

void shift_logits(Graph& graph, std::span<const float> shifts) {
  const LayerId last = graph.outputs.at("logits");
  std::vector<float> bias = *graph.layers[last].weights[1];
  std::ranges::transform(bias, shifts, bias.begin(), std::plus());
  graph.set_weight(last, 1, std::move(bias));
}

}  // namespace fulmar
