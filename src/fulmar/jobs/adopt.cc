// `adopt`: another program's ONNX classifier, with what fulmar needs to know written into it.

#include <set>

#include "fulmar/core/class_names.h"
#include "fulmar/core/text.h"
#include "fulmar/formats/table_reader.h"
#include "fulmar/infer/foreign_classifier.h"
#include "fulmar/jobs/job.h"

namespace fulmar {
namespace {

struct AdoptOptions {
  Path model;
  Path out;
  ForeignRecipe recipe;
  bool overwrite = false;

  void declare(Settings& settings) {
    settings.add("model", model, "An ONNX classifier of images").positional();
    settings.add("out", out, "The model to write, NAME.onnx").required();
    recipe.declare(settings);
    settings.add("overwrite", overwrite, "Replace an existing model");
  }
};

// One row, as in PySilCam's header.tfl.txt, or one column.
std::vector<std::string> names_in_file(const Path& file) {
  std::vector<std::string> names;
  std::size_t rows = 0;
  for (TableReader table(file, {.has_header = false}); table.next();) {
    const std::size_t before = names.size();
    for (std::size_t cell = 0; cell < table.width(); ++cell) {
      if (!table.text(cell).empty()) names.emplace_back(table.text(cell));
    }
    rows += names.size() > before ? 1 : 0;
    if (rows > 1 && names.size() > rows) {
      throw table.error("list the classes in one row or in one column, with nothing else");
    }
  }
  return names;
}

std::vector<std::string> class_names(const AdoptOptions& options) {
  std::vector<std::string> given = options.recipe.classes;
  const Path beside = options.model.parent_path() / "header.tfl.txt";
  if (given.empty() && exists(beside)) given = {beside};
  if (given.empty()) throw UsageError("give --classes, in the order of the model's outputs");
  if (given.size() == 1 && given[0].find(',') == std::string::npos) return names_in_file(given[0]);
  std::vector<std::string> names;
  for (const std::string& list : given) {
    for (const std::string_view name : split(list, ',')) names.emplace_back(name);
  }
  return names;
}

void adopt(AdoptOptions& options, JobContext& context) {
  options.recipe.classes = class_names(options);
  std::set<std::string> keys = {""};
  for (const std::string& name : options.recipe.classes) {
    if (!keys.insert(class_key(name)).second) {
      throw UsageError("--classes: \"{}\" is empty or given twice", name);
    }
  }
  Settings settings;
  options.recipe.declare(settings);
  const std::string recipe = settings.to_json();
  std::string bytes = read_file(options.model);
  try {
    const OnnxSession session(bytes);
    if (session.metadata.contains(kAdoptedKey) || session.metadata.contains("preprocessing")) {
      throw Error("it is fulmar's already; start from the original");
    }
    const cv::Mat blank(8, 8, CV_8UC1, cv::Scalar(255));
    std::ignore = ForeignClassifier(session, recipe).run({&blank, 1});
  } catch (const Error& error) {
    throw FileError(options.model, "cannot be adopted: {}", error.what());
  }
  StagedOutput output(options.out, options.overwrite);
  write_file(output.path(), with_metadata(std::move(bytes), kAdoptedKey, recipe));
  output.publish();
  context.output.fact("model", options.out.string());
  context.output.fact("classes", options.recipe.classes.size());
}

const JobRegistration<AdoptOptions> registration(
    "adopt", "Make another program's ONNX classifier usable, given its classes and preprocessing",
    adopt);

}  // namespace
}  // namespace fulmar
