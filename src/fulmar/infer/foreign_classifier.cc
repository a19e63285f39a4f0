#include "fulmar/infer/foreign_classifier.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>
#include <opencv2/imgproc.hpp>

#include "fulmar/core/error.h"
#include "fulmar/core/softmax.h"

namespace fulmar {
namespace {

constexpr int kLargestInputPx = 2048;

ForeignRecipe with_preset(std::string_view json) {
  static const std::map<std::string, std::string_view> presets = {
      {"pyopia", R"({"contrast":"stretch","resize":"linear","range":255,"outputs":"logits"})"},
      {"pysilcam", R"({"resize":"smooth-cubic","range":255,"mean":[195.1776],"std":[56.1074]})"},
      {"imagenet", R"({"mean":[0.485,0.456,0.406],"std":[0.229,0.224,0.225]})"},
      {"ultralytics", R"({"fit":"crop"})"},
      {"plain", "{}"}};
  if (!nlohmann::json::parse(json, nullptr, false).is_object())
    throw Error("its metadata is damaged");
  ForeignRecipe recipe;
  Settings settings;
  recipe.declare(settings);
  settings.read_json(json);
  settings.read_json(presets.at(recipe.preset));
  settings.read_json(R"({"contrast":"keep","fit":"stretch","resize":"smooth","range":1,
                         "mean":[0],"std":[1],"outputs":"auto"})");
  return recipe;
}

// The matrix that resamples a line. The smooth kinds widen their kernel when they shrink.
cv::Mat1f resampler(int from, int to, const std::string& kind) {
  const double step = static_cast<double>(from) / to;
  const double width = kind.starts_with("smooth") ? std::max(step, 1.0) : 1;
  const bool is_cubic = kind.ends_with("cubic");
  cv::Mat1f weights(to, from, 0.0F);
  for (int row = 0; row < to; ++row) {
    const double centre = (row + 0.5) * step - 0.5;
    const int end = std::min<int>(from, centre + 2 * width + 1);
    for (int i = std::max<int>(0, centre - 2 * width); i < end; ++i) {
      const double x = std::abs(i - centre) / width;
      const double cubic = x < 1 ? (1.5 * x - 2.5) * x * x + 1 : -0.5 * (x - 1) * (x - 2) * (x - 2);
      weights(row, i) = is_cubic ? (x < 2 ? cubic : 0) : std::max(0.0, 1 - x);
    }
    weights.row(row) /= cv::sum(weights.row(row))[0];
  }
  return weights;
}

// Shifts the channel so that its 99th percentile lies at 99% of white.
void balance_white(cv::Mat1f& plane) {
  std::vector<float> sorted(plane.begin(), plane.end());
  std::ranges::sort(sorted);
  const double rank = 0.99 * (sorted.size() - 1);
  const double level =
      std::lerp(sorted[std::floor(rank)], sorted[std::ceil(rank)], rank - std::floor(rank));
  for (float& value : plane) value = std::clamp(value + 0.99 - level, 0.0, 1.0);
}

// PyOPIA and PySilCam classify an object's bare box, and fulmar's crops have a margin. A crop whose
// object reaches an edge is bare already.
cv::Mat without_margin(const cv::Mat& crop) {
  constexpr double kUsualThreshold = 0.85;
  cv::Mat grey = crop;
  if (crop.channels() == 3) cv::cvtColor(crop, grey, cv::COLOR_RGB2GRAY);
  const cv::Rect box = cv::boundingRect(grey < kUsualThreshold * cv::mean(grey.row(0))[0]);
  const bool is_inside = box.x > 0 && box.y > 0 && box.br().x < crop.cols && box.br().y < crop.rows;
  return is_inside ? crop(box) : crop;
}

void make_probabilities(std::vector<float>& scores, const std::string& outputs) {
  const double sum = std::reduce(scores.begin(), scores.end(), 0.0);
  const auto [least, most] = std::ranges::minmax(scores);
  const bool add_up = least >= 0 && std::abs(sum - 1) < 1e-3;
  if (outputs == "probabilities" && (least < 0 || most > 1.001)) {
    throw Error("its outputs run from {} to {}, so they are no probabilities", least, most);
  }
  if (outputs == "probabilities" || (outputs == "auto" && add_up)) return;
  softmax(scores);
}

std::string protobuf_field(std::string_view tag, std::string_view bytes) {
  std::string field(tag);
  std::size_t length = bytes.size();
  for (; length >= 128; length >>= 7) field += static_cast<char>(length | 128);
  return field + static_cast<char>(length) + std::string(bytes);
}

}  // namespace

void ForeignRecipe::declare(Settings& settings) {
  settings.add("classes", classes, "In the order of its outputs: a,b,c, or a file that lists them");
  settings.add("preset", preset, "Whose preprocessing to start from")
      .choices({"plain", "pyopia", "pysilcam", "imagenet", "ultralytics"});
  settings.add("white-balance", white_balance, "PyOPIA's correct_whitebalance");
  settings.add("contrast", contrast, "With stretch, a crop's levels run from black to white")
      .choices({"keep", "stretch"});
  settings.add("fit", fit, "How a crop gets the input's shape").choices({"stretch", "pad", "crop"});
  settings.add("size", size_px, "Width, or width,height, for a network that takes any size")
      .unit("px")
      .range(1, kLargestInputPx);
  settings
      .add("resize", resize, "linear as TensorFlow and OpenCV; smooth as Pillow and torchvision")
      .choices({"linear", "smooth", "smooth-cubic"});
  settings.add("pad-level", pad_level, "With --fit pad: 0 is black and 1 white").range(0, 1);
  settings.add("range", range, "The value of white, usually 1 or 255").range(1e-6, 1e6);
  settings.add("mean", mean, "Then subtracted: one number, or one for each channel");
  settings.add("std", deviation, "Then divided by").range(1e-6, 1e6);
  settings.add("bgr", bgr, "The network takes blue first");
  settings.add("outputs", outputs, "With auto, scores that do not add up to 1 are logits")
      .choices({"auto", "logits", "probabilities"});
}

ForeignClassifier::ForeignClassifier(const OnnxSession& session, std::string_view recipe_json)
    : session_(session), recipe_(with_preset(recipe_json)) {
  if (recipe_.classes.size() < 2) throw Error("it needs the names of two classes or more");
  read_input_layout();
  for (std::vector<double>* values : {&recipe_.mean, &recipe_.deviation}) {
    if (values->size() == 1) values->assign(channels_, values->front());
    if (std::ssize(*values) != channels_) {
      throw Error("it takes {} channels, and --mean or --std has {}", channels_, values->size());
    }
  }
}

void ForeignClassifier::read_input_layout() {
  if (session_.inputs.size() != 1) throw Error("it has {} inputs, not 1", session_.inputs.size());
  const std::vector<std::int64_t>& shape = session_.inputs.begin()->second;
  const auto is_channels = [&](int axis) { return shape[axis] == 1 || shape[axis] == 3; };
  if (shape.size() != 4 || is_channels(1) == is_channels(3) || shape[0] > 1024) {
    throw Error("its input of {} is no batch of grey or colour images", fmt::join(shape, " x "));
  }
  channels_first_ = is_channels(1);
  channels_ = shape[channels_first_ ? 1 : 3];
  const auto side = [&](int axis, bool is_width) -> int {
    const std::int64_t fixed = shape[axis - (channels_first_ ? 0 : 1)];
    if (fixed > kLargestInputPx) throw Error("its input is over {} px long", kLargestInputPx);
    const std::vector<double>& given = recipe_.size_px;
    if (given.empty() && fixed <= 0) throw Error("it takes images of any size; give --size");
    if (given.empty()) return fixed;
    const int wanted = is_width ? given.front() : given.back();
    if (fixed > 0 && fixed != wanted) throw Error("it takes {} px, not {}", fixed, wanted);
    return wanted;
  };
  size_ = {side(3, true), side(2, false)};
}

cv::Mat ForeignClassifier::prepare(const cv::Mat& crop) const {
  cv::Mat image = crop;
  if (crop.channels() != channels_) {
    cv::cvtColor(crop, image, channels_ == 1 ? cv::COLOR_RGB2GRAY : cv::COLOR_GRAY2RGB);
  }
  std::vector<cv::Mat1f> planes(channels_);
  double darkest = 1;
  double brightest = 0;
  for (int channel = 0; channel < channels_; ++channel) {
    cv::Mat levels;
    cv::extractChannel(image, levels, recipe_.bgr ? channels_ - 1 - channel : channel);
    levels.convertTo(planes[channel], CV_32F, 1 / 255.0);
    if (recipe_.white_balance) balance_white(planes[channel]);
    const auto [low, high] = std::ranges::minmax(std::span(planes[channel][0], image.total()));
    darkest = std::min<double>(darkest, low);
    brightest = std::max<double>(brightest, high);
  }
  if (recipe_.contrast != "stretch" || brightest <= darkest)
    std::tie(darkest, brightest) = std::pair(0, 1);

  const auto [inside, covering] =
      std::minmax({1.0 * size_.width / crop.cols, 1.0 * size_.height / crop.rows});
  const double scale = recipe_.fit == "pad" ? inside : covering;
  const auto scaled_side = [&](int side) { return std::max<int>(1, side * scale + 1e-9); };
  const cv::Size scaled =
      recipe_.fit == "stretch" ? size_ : cv::Size(scaled_side(crop.cols), scaled_side(crop.rows));
  const cv::Point offset(cvRound((size_.width - scaled.width) / 2.0),
                         cvRound((size_.height - scaled.height) / 2.0));
  const cv::Rect shown = cv::Rect(offset, scaled) & cv::Rect({}, size_);
  const cv::Rect part = shown - offset;
  const cv::Mat rows =
      resampler(crop.rows, scaled.height, recipe_.resize).rowRange(part.y, part.br().y);
  const cv::Mat columns =
      resampler(crop.cols, scaled.width, recipe_.resize).rowRange(part.x, part.br().x);
  for (int channel = 0; channel < channels_; ++channel) {
    cv::Mat1f input(size_, recipe_.pad_level);
    cv::Mat(rows * planes[channel] * columns.t())
        .convertTo(input(shown), CV_32F, 1 / (brightest - darkest),
                   -darkest / (brightest - darkest));
    for (float& value : input) {
      value = (std::clamp(value, 0.0F, 1.0F) * *recipe_.range - recipe_.mean[channel]) /
              recipe_.deviation[channel];
    }
    planes[channel] = input;
  }
  cv::Mat prepared;
  channels_first_ ? cv::vconcat(planes, prepared) : cv::merge(planes, prepared);
  return prepared;
}

std::vector<Classification> ForeignClassifier::run(std::span<const cv::Mat> crops) const {
  const auto& [name, declared] = *session_.inputs.begin();
  const std::int64_t batch = declared[0] > 0 ? declared[0] : std::ssize(crops);
  const std::size_t value_count = size_.area() * channels_;
  const bool takes_bare_box = recipe_.preset == "pyopia" || recipe_.preset == "pysilcam";
  std::vector<Classification> results(crops.size());
  for (std::size_t first = 0; first < crops.size(); first += batch) {
    const std::size_t count = std::min<std::size_t>(batch, crops.size() - first);
    OnnxSession::Tensors inputs;
    OnnxSession::Tensor& input = inputs[name];
    input.shape = {batch, size_.height, size_.width};
    input.shape.insert(input.shape.begin() + (channels_first_ ? 1 : 3), channels_);
    input.values.resize(batch * value_count);
    for (std::size_t i = 0; i < count; ++i) {
      const cv::Mat& crop = crops[first + i];
      std::copy_n(prepare(takes_bare_box ? without_margin(crop) : crop).ptr<float>(), value_count,
                  &input.values[i * value_count]);
    }
    std::vector<std::size_t> widths;
    for (const auto& [output_name, output] : session_.run_shaped(inputs)) {
      const std::size_t width = widths.emplace_back(output.values.size() / batch);
      const bool is_scores = width == classes().size() && results[first].probabilities.empty();
      if (!is_scores && (output.shape.size() != 2 || width < 2)) continue;
      for (std::size_t i = 0; i < count; ++i) {
        Classification& result = results[first + i];
        std::vector<float>& row = is_scores ? result.probabilities : result.embedding;
        row.assign(output.values.data() + i * width, output.values.data() + (i + 1) * width);
        is_scores ? make_probabilities(row, recipe_.outputs) : cv::normalize(row, row);
      }
    }
    if (results[first].probabilities.empty()) {
      throw Error("it gives {} numbers for an image, and {} classes are named",
                  fmt::join(widths, " and "), classes().size());
    }
  }
  return results;
}

// Protocol Buffers append to a list whatever is added at the end. The metadata is field 14.
std::string with_metadata(std::string model_bytes, std::string_view key, std::string_view value) {
  model_bytes +=
      protobuf_field("\x72", protobuf_field("\x0a", key) + protobuf_field("\x12", value));
  return model_bytes;
}

}  // namespace fulmar
