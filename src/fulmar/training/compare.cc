#include "fulmar/training/compare.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "fulmar/core/dump_json.h"
#include "fulmar/core/random.h"
#include "fulmar/evaluate/intervals.h"

namespace fulmar {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kBaseline = "baseline";

std::vector<std::string> remedies_named(const std::vector<std::string>& words) {
  const std::map<std::string_view, std::vector<std::string>> usual = {
      {"augment", {"augment=none", "augment=all"}},
      {"balance", {"balance=weights", "balance=sampling"}},
      {"resolution", {"resolution=84", "resolution=140"}},
      {"synthetic", {"synthetic=100"}},
      {"views", {"views=1", "views=4"}}};
  std::vector<std::string> remedies = {kBaseline};
  for (const std::string& word : words) {
    bool in_value = false;  // As the second part of augment=blur,noise is.
    for (const std::string_view part : split(word, ',')) {
      const std::size_t before = remedies.size();
      const bool has_value = part.substr(0, part.find('+')).find('=') != part.npos;
      if (has_value) remedies.emplace_back(part);
      for (const auto& [name, tries] : usual) {
        if (part == name || part == "all")
          remedies.insert(remedies.end(), tries.begin(), tries.end());
      }
      if (remedies.size() == before && !in_value) {
        throw UsageError(
            "--compare takes setting=value, or augment, balance, resolution, "
            "synthetic, views or all; not {}",
            part);
      }
      if (remedies.size() == before) remedies.back() += fmt::format(",{}", part);
      in_value = in_value || has_value;
    }
  }
  return remedies;
}

TrainOptions with_remedy(TrainOptions options, const std::string& remedy) {
  options.compare.clear();
  if (remedy == kBaseline) return options;
  Settings settings;
  options.declare(settings);
  Settings fixed;
  options.split.declare(fixed);
  for (const std::string_view change : split(remedy, '+')) {
    const std::size_t equals = change.find('=');
    if (equals == change.npos) throw UsageError("--compare: {} needs =VALUE", change);
    Setting& setting = settings.at(change.substr(0, equals));
    if (std::ranges::count(fixed.all(), setting.name, &Setting::name) > 0 || setting.is_required ||
        setting.name == "seed" || setting.name == "compare" || setting.name == "task") {
      throw UsageError("--compare keeps the data and its split, so it cannot change {}",
                       setting.name);
    }
    setting.assign(change.substr(equals + 1));
  }
  options.check();
  return options;
}

// The mean difference of two models' marks on the same images, which is far surer than either mean.
Score paired_gain(const std::vector<double>& marks, const std::vector<double>& baseline) {
  const double count = marks.size();
  if (marks.size() < 2 || marks.size() != baseline.size()) return {NAN, NAN, NAN};
  double sum = 0;
  double squares = 0;
  for (std::size_t i = 0; i < marks.size(); ++i) {
    sum += marks[i] - baseline[i];
    squares += std::pow(marks[i] - baseline[i], 2);
  }
  // One disagreement is added, so that none on a few images does not read as certainty.
  return with_deviation(sum / count,
                        std::sqrt((squares + 1 - sum * sum / count) / count / (count - 1)));
}

// Of the data's files, so that results are not kept across a change to it.
std::uint64_t stamp_of(const Path& data) {
  std::uint64_t stamp = 0;
  for (const Path& file :
       std::filesystem::is_directory(data) ? list_files(data) : std::vector{data}) {
    std::error_code ignored;  // A missing file is named when it is read.
    stamp = Random(stamp + hash_value(file), std::filesystem::file_size(file, ignored))();
  }
  return stamp;
}

}  // namespace

TrainReport compare_remedies(TrainingRun& run,
                             const std::function<TrainReport(TrainingRun&)>& train) {
  const std::vector<std::string> remedies = remedies_named(run.options.compare);
  std::vector<TrainOptions> variants;
  variants.reserve(remedies.size());
  for (const std::string& remedy : remedies) variants.push_back(with_remedy(run.options, remedy));
  run.identify(stamp_of(run.options.data));
  run.keep("remedies",
           [&](std::ostream& out) { out << fmt::format("{}\n", fmt::join(remedies, "\n")); });

  std::vector<Json> results;
  std::size_t best = 0;
  for (TrainOptions& variant : variants) {
    const std::size_t index = results.size();
    variant.out = run.checkpoint(fmt::format("remedy{}.onnx", index));
    variant.overwrite = true;
    variant.minutes /= variants.size();
    const std::string name = fmt::format("remedy{}.json", index);
    if (!std::filesystem::exists(run.checkpoint(name))) {
      run.progress.note(
          fmt::format("Trying {}, {} of {}", remedies[index], index + 1, variants.size()));
      TrainingRun trial(variant, run.progress);
      const TrainReport report = train(trial);
      if (!report.score) throw Error("--compare needs validation images, and none could be spared");
      Json result = {{"score", *report.score}, {"marks", report.marks}};
      for (const auto& [fact, value] : report.facts) {
        if (fact == "method" || fact.starts_with("validation_"))
          result["facts"][fact] = value.text();
      }
      write_file(run.checkpoint(name), dump_json(result));
    }
    results.push_back(Json::parse(read_file(run.checkpoint(name))));
    // Fewer classes are easier, so that is not a reason to prefer them.
    const bool same_question =
        variant.coarsen == run.options.coarsen && variant.distractors == run.options.distractors;
    if (same_question && results[index]["score"] > results[best]["score"]) best = index;
  }

  TrainReport table{.facts = {{"best", remedies[best]}}, .columns = {"remedy"}};
  for (const auto& fact : results[0]["facts"].items()) table.columns.push_back(fact.key());
  for (const Json& result : results) {
    std::vector<Cell> row = {remedies[table.rows.size()]};
    for (const std::string& column : std::span(table.columns).subspan(1)) {
      const std::string text = result["facts"].value(column, "");
      row.push_back(parse_number(text) || text.empty() ? Cell(parse_number(text)) : Cell(text));
    }
    const Score gain =
        paired_gain(table.rows.empty() ? Json::array() : result["marks"], results[0]["marks"]);
    row.insert(row.end(), {result["score"].get<double>() - results[0]["score"].get<double>(),
                           gain.low, gain.high});
    table.rows.push_back(std::move(row));
  }
  table.columns.insert(table.columns.end(), {"gain", "gain_low", "gain_high"});
  run.publish(read_file(variants[best].out));
  return table;
}

}  // namespace fulmar
