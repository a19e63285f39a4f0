#include "fulmar/networks/backbone.h"

#include <fmt/ranges.h>

#include <cmath>

#include "fulmar/core/checked_json.h"
#include "fulmar/core/error.h"
#include "fulmar/core/files.h"
#include "fulmar/networks/safetensors.h"

namespace fulmar {
namespace {

constexpr const char* kPatchEmbedding = "embeddings.patch_embeddings.projection";

// Adds layers with the weights that the file holds under their names.
class Builder {
 public:
  Builder(Graph& target, const Backbone& backbone, const BackboneUse& use)
      : graph(target),
        stages(use.stages > 0 ? std::min(use.stages, backbone.stages) : backbone.stages),
        file_(*backbone.weights),
        use_(use) {}

  [[nodiscard]] bool has(const std::string& layer) const {
    return file_.contains(layer + ".weight");
  }
  [[nodiscard]] int size(const std::string& array, std::size_t axis) const {
    const TensorShape& shape = file_.shape(array);
    if (axis >= shape.size()) throw misshapen(array);
    return shape[axis];
  }
  [[nodiscard]] std::vector<float> values(const std::string& array, std::int64_t count) const {
    if (element_count(file_.shape(array)) != count) throw misshapen(array);
    return file_.values(array);
  }
  [[nodiscard]] FileError misshapen(const std::string& array) const {
    return {file_.file, "{} is {}, which does not fit the network", array,
            fmt::join(file_.shape(array), " x ")};
  }

  // Several sources are joined, as the rows of one layer.
  LayerId load(LayerId id, const std::vector<std::string>& sources) {
    constexpr std::array kParts = {".weight", ".bias", ".running_mean", ".running_var"};
    const std::vector<TensorShape> shapes = graph.weight_shapes(id);
    for (std::size_t which = 0; which < shapes.size(); ++which) {
      std::vector<float> joined;
      for (const std::string& source : sources) {
        const std::vector<float> part =
            values(source + kParts[which], element_count(shapes[which]) / std::ssize(sources));
        joined.insert(joined.end(), part.begin(), part.end());
      }
      graph.set_weight(id, which, std::move(joined));
    }
    return mark(id);
  }

  LayerId mark(LayerId id) {
    Layer& layer = graph.layers[id];
    layer.pretrained = true;
    layer.fixed_statistics = use_.fixed_statistics;
    layer.pace = stage < use_.frozen_stages ? 0 : std::pow(use_.pace_decay, stages - 1 - stage);
    return id;
  }

  LayerId constant(TensorShape shape, std::vector<float> values) {
    const LayerId id = graph.parameter(std::move(shape), std::move(values));
    graph.layers[id].pace = 0;
    return id;
  }

  LayerId add(LayerId left, LayerId right, const std::string& where) {
    if (graph.shape(left) != graph.shape(right)) throw misshapen(where + ".weight");
    return graph.add(left, right);
  }

  Graph& graph;
  const int stages;
  int stage = 0;

 private:
  const Safetensors& file_;
  BackboneUse use_;
};

// All of these networks learnt from RGB in units of ImageNet's spread about its mean.
LayerId standardise(Graph& graph, LayerId image) {
  constexpr std::array kMean = {0.485F, 0.456F, 0.406F};
  constexpr std::array kSpread = {0.229F, 0.224F, 0.225F};
  const std::int64_t channels = graph.shape(image)[0];
  std::vector<float> weight(3 * channels);
  std::vector<float> bias(3);
  for (int colour = 0; colour < 3; ++colour) {
    weight[colour * channels + colour % channels] = 1 / kSpread[colour];
    bias[colour] = -kMean[colour] / kSpread[colour];
  }
  const LayerId id = graph.convolution(image, {.channels = 3, .kernel = 1, .bias = true});
  graph.set_weight(id, 0, weight);
  graph.set_weight(id, 1, bias);
  graph.layers[id].pace = 0;
  return id;
}

LayerId normed_convolution(Builder& build, LayerId x, const std::string& name,
                           const std::string& norm, int stride) {
  const int kernel = build.size(name + ".weight", 2);
  const Convolution window{.channels = build.size(name + ".weight", 0),
                           .kernel = kernel,
                           .stride = stride,
                           .padding = kernel / 2};
  x = build.load(build.graph.convolution(x, window), {name});
  return build.load(build.graph.batch_norm(x), {norm});
}

// Two convolutions, or three in a bottleneck. The first that is 3 x 3 has the stride.
LayerId residual_block(Builder& build, LayerId input, const std::string& block, int stride) {
  const int depth = build.has(block + ".conv3") ? 3 : 2;
  LayerId x = input;
  for (int i = 1; i <= depth; ++i) {
    x = normed_convolution(build, x, fmt::format("{}.conv{}", block, i),
                           fmt::format("{}.bn{}", block, i), i == depth - 1 ? stride : 1);
    if (i < depth) x = build.graph.relu(x);
  }
  if (const std::string skip = block + ".downsample"; build.has(skip + ".0")) {
    input = normed_convolution(build, input, skip + ".0", skip + ".1", stride);
  }
  return build.graph.relu(build.add(x, input, block + ".conv1"));
}

std::vector<BackboneStage> add_resnet(Builder& build, LayerId image) {
  Graph& graph = build.graph;
  LayerId x = graph.relu(normed_convolution(build, image, "conv1", "bn1", 2));
  std::vector<BackboneStage> stages = {{x, 2, graph.global_average(x)}};
  for (build.stage = 1; build.stage < build.stages; ++build.stage) {
    if (build.stage == 1) x = graph.max_pool(x, 3, 2, 1);
    const auto block = [&](int index) { return fmt::format("layer{}.{}", build.stage, index); };
    x = residual_block(build, x, block(0), build.stage == 1 ? 1 : 2);
    for (int i = 1; build.has(block(i) + ".conv1"); ++i) x = residual_block(build, x, block(i), 1);
    stages.push_back({x, 2 << build.stage, graph.global_average(x)});
  }
  return stages;
}

// The positions were learnt on a large square grid, which is resampled to the patches at hand.
LayerId positioned_tokens(Builder& build, LayerId patches) {
  Graph& graph = build.graph;
  const std::string array = "embeddings.position_embeddings";
  const std::int64_t width = graph.shape(patches)[0];
  const std::int64_t side = std::llround(std::sqrt(std::max(build.size(array, 1) - 1, 1)));
  const std::int64_t places = side * side;
  const std::vector<float> positions = build.values(array, (1 + places) * width);
  std::vector<float> first = build.values("embeddings.cls_token", width);
  std::vector<float> grid(width * places);
  for (std::int64_t feature = 0; feature < width; ++feature) {
    first[feature] += positions[feature];
    for (std::int64_t place = 0; place < places; ++place) {
      grid[feature * places + place] = positions[(1 + place) * width + feature];
    }
  }
  const LayerId learnt = build.constant({width, side, side}, std::move(grid));
  const LayerId id =
      graph.tokens(graph.add(patches, graph.resize(learnt, patches, Resampling::kCubic)));
  graph.set_weight(id, 0, std::move(first));
  return build.mark(id);
}

LayerId transformer_block(Builder& build, LayerId x, int heads) {
  Graph& graph = build.graph;
  const int width = graph.shape(x)[1];
  const std::string block = fmt::format("encoder.layer.{}.", build.stage);
  const auto scaled = [&](LayerId branch, const char* scale) {
    return graph.multiply(branch, build.constant({width}, build.values(block + scale, width)));
  };
  const std::string attention = block + "attention.attention.";
  LayerId y = build.load(graph.layer_norm(x), {block + "norm1"});
  y = build.load(graph.dense(y, 3 * width),
                 {attention + "query", attention + "key", attention + "value"});
  y = build.load(graph.dense(graph.attention(y, heads), width), {block + "attention.output.dense"});
  x = graph.add(x, scaled(y, "layer_scale1.lambda1"));

  y = build.load(graph.layer_norm(x), {block + "norm2"});
  y = build.load(graph.dense(y, build.size(block + "mlp.fc1.weight", 0)), {block + "mlp.fc1"});
  y = build.load(graph.dense(graph.gelu(y), width), {block + "mlp.fc2"});
  return graph.add(x, scaled(y, "layer_scale2.lambda1"));
}

std::vector<BackboneStage> add_transformer(Builder& build, LayerId image,
                                           const Backbone& backbone) {
  Graph& graph = build.graph;
  const std::string weight = std::string(kPatchEmbedding) + ".weight";
  const int patch = backbone.stride_px;
  const int width = build.size(weight, 0);
  if (width % backbone.heads != 0) throw build.misshapen(weight);
  const LayerId patches = build.load(
      graph.convolution(image, {.channels = width, .kernel = patch, .stride = patch, .bias = true}),
      {kPatchEmbedding});
  LayerId x = positioned_tokens(build, patches);
  std::vector<BackboneStage> stages;
  for (; build.stage < build.stages; ++build.stage) {
    x = transformer_block(build, x, backbone.heads);
    const LayerId normed = build.load(graph.layer_norm(x), {"layernorm"});
    const LayerId map = graph.token_map(normed, patches);
    stages.push_back(
        {map, patch, graph.concatenate({graph.class_token(normed), graph.global_average(map)})});
  }
  return stages;
}

}  // namespace

Backbone read_backbone(const std::filesystem::path& folder, std::string name) {
  const Path config_file = folder / "config.json";
  Backbone backbone{.name = std::move(name), .stages = 5, .stride_px = 32};
  try {
    const auto config = CheckedJson::parse(read_file(config_file));
    const std::string kind = config.value("architecture", config.value("model_type", "no network"));
    backbone.is_transformer = kind == "dinov2" && !config.value("use_swiglu_ffn", false);
    if (backbone.is_transformer) {
      backbone.stages = config.at("num_hidden_layers");
      backbone.stride_px = config.at("patch_size");
      backbone.heads = config.at("num_attention_heads");
      if (std::min({backbone.stages, backbone.stride_px, backbone.heads}) < 1) {
        throw FileError(config_file, "its layers, patch size and heads must be positive");
      }
    } else if (kind != "resnet18" && kind != "resnet34" && kind != "resnet50" &&
               kind != "resnet101" && kind != "resnet152") {
      throw FileError(config_file,
                      "describes {}, and a backbone must be one of timm's ResNets, such as "
                      "timm/resnet18.a1_in1k, or a DINOv2, such as facebook/dinov2-small",
                      kind);
    }
  } catch (const CheckedJson::exception& error) {
    throw FileError(config_file, "is damaged ({})", error.what());
  }
  const Path weights = folder / "model.safetensors";
  backbone.weights = std::make_shared<Safetensors>(read_file(weights), weights);
  return backbone;
}

std::vector<BackboneStage> add_backbone(Graph& graph, LayerId image, const Backbone& backbone,
                                        const BackboneUse& use) {
  Builder build(graph, backbone, use);
  const LayerId x = standardise(graph, image);
  return backbone.is_transformer ? add_transformer(build, x, backbone) : add_resnet(build, x);
}

}  // namespace fulmar
