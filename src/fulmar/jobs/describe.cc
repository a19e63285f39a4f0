// `describe` and `card`: what a model says of itself.

#include <nlohmann/json.hpp>

#include "fulmar/infer/onnx_session.h"
#include "fulmar/jobs/job.h"

namespace fulmar {
namespace {

std::map<std::string, std::string> metadata_of(const Path& model) {
  const std::string bytes = read_file(model);
  try {
    return OnnxSession(bytes).metadata;
  } catch (const Error& error) {
    throw FileError(model, "{}", error.what());
  }
}

struct DescribeOptions {
  Path model;
  void declare(Settings& settings) { settings.add("model", model, "NAME.onnx").positional(); }
};

void describe(DescribeOptions& options, JobContext& context) {
  std::map<std::string, std::string> metadata = metadata_of(options.model);
  // Other people's models may say anything under these keys, or nothing.
  const auto entry = [&](const char* key) {
    return nlohmann::ordered_json::parse(metadata[key], nullptr, false);
  };
  context.output.fact("task", metadata["task"]);
  context.output.fact("method", metadata["method"]);
  const auto classes = entry("classes");
  context.output.fact("classes", classes.is_array() ? Cell(classes.size()) : Cell());
  if (const auto scores = entry("scores"); scores.is_object()) {
    for (const auto& [name, score] : scores.items()) {
      if (score.is_number()) context.output.fact("validation_" + name, score.get<double>());
    }
  }
  if (entry("history").is_array()) context.output.detail("history", metadata["history"]);
}

struct CardOptions {
  Path model;
  Path out;
  bool overwrite = false;

  void declare(Settings& settings) {
    settings.add("model", model, "A model from `train`").positional();
    settings.add("out", out, "The Markdown file to write; by default beside the model, as NAME.md");
    settings.add("overwrite", overwrite, "Replace it if it exists");
  }
};

void write_card(CardOptions& options, JobContext& context) {
  if (options.out.empty()) options.out = Path(options.model).replace_extension(".md");
  const std::string card = metadata_of(options.model)["card"];
  if (card.empty())
    throw FileError(options.model, "has no card; `train` writes one into its models");
  StagedOutput output(options.out, options.overwrite);
  write_file(output.path(), card);
  output.publish();
  context.output.fact("card", options.out.string());
}

const JobRegistration<DescribeOptions> describe_registration(
    "describe", "Print a model's task, method and validation scores", describe);
const JobRegistration<CardOptions> card_registration(
    "card", "Write out a model's card, with that of its training data", write_card);

}  // namespace
}  // namespace fulmar
