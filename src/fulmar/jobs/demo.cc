// `demo`: the whole flow on simulated input, through the same commands that a user would type.

#include <algorithm>
#include <numeric>

#include "fulmar/formats/table_reader.h"
#include "fulmar/jobs/result_tables.h"

namespace fulmar {
namespace {

constexpr double kLayerM = 4;
constexpr std::string_view kLabel = "copepod";

struct DemoOptions {
  Path out = "demo";
  std::uint64_t seed = 3;

  void declare(Settings& settings) {
    settings.add("out", out, "Where to write; a folder in use gets a new one inside it");
    settings.add("seed", seed, "Draws the simulated water");
  }
};

Path claim_folder(const Path& wanted) {
  if (std::filesystem::exists(wanted) && !std::filesystem::is_directory(wanted)) {
    throw FileError(wanted, "is a file; give --out a folder");
  }
  std::filesystem::create_directories(wanted);
  if (std::filesystem::is_empty(wanted)) return wanted;
  for (int run = 2;; ++run) {
    const Path folder = wanted / fmt::format("run-{}", run);
    if (!std::filesystem::exists(folder) && std::filesystem::create_directory(folder))
      return folder;
  }
}

// Shows the command, then runs it. `input` names the setting that is typed without a flag.
void step(Progress& progress, const std::string& command,
          const std::vector<std::pair<std::string, std::string>>& settings,
          std::string_view input = {}) {
  std::string line = "$ fulmar " + command;
  for (const auto& [name, value] : settings) {
    if (name != input) line += " --" + name;
    if (value != "true") line += " " + value;
  }
  progress.note(line);
  DiscardedOutput output;
  run_job(command, settings, progress, output);
}

// The simulator's own concentrations of the label, frame by frame, in each layer.
std::map<std::int64_t, std::vector<double>> read_truth(const Path& file) {
  TableReader table(file);
  const Column depth = table.require({"depth_m"});
  const Column label = table.require({"label"});
  const Column per_l = table.require({"per_l"});
  std::map<std::int64_t, std::vector<double>> layers;
  while (table.next()) {
    if (table.text(label) != kLabel) continue;
    layers[table.required_number(depth) / kLayerM].push_back(table.required_number(per_l));
  }
  return layers;
}

void print_profile(const Path& dataset, const Path& truth_file, JobOutput& output) {
  constexpr double kBarLength = 30;
  Survey survey({.datasets = {dataset}, .filter = {.labels = {std::string(kLabel)}}});
  ConcentrationTally tally(bin_parcels(survey.parcels(), {.depth_m = kLayerM}), survey.linger());
  survey.for_each_sighting([&](const Sighting& sighting, const auto&) { tally.add(sighting); });
  const std::vector<Bin>& bins = tally.binning().bins;
  std::vector<Concentration> layers;
  double peak = 1;
  for (std::size_t bin = 0; bin < bins.size(); ++bin) {
    layers.push_back(tally.results(bin, survey.labels().size())[kAllLabels]);
    peak = std::max(peak, layers.back().per_l.value_or(0));
  }
  const auto truth = read_truth(truth_file);
  const auto whole = [](std::optional<double> value) { return std::round(value.value_or(NAN)); };
  output.columns({"depth_from_m", "depth_to_m", "label", "count", "per_l", "per_l_low",
                  "per_l_high", "true_per_l", "profile"});
  for (std::size_t bin = 0; bin < bins.size(); ++bin) {
    const Concentration& found = layers[bin];
    const std::int64_t layer = bins[bin].key.depth_step;
    const std::vector<double>& frames = truth.at(layer);
    output.row(
        {layer * kLayerM, (layer + 1) * kLayerM, kLabel, found.count, whole(found.per_l),
         whole(found.low), whole(found.high),
         whole(std::reduce(frames.begin(), frames.end()) / frames.size()),
         fmt::format("{:█<{}}", "", std::lround(kBarLength * found.per_l.value_or(0) / peak))});
  }
  output.fact("model", survey.models());
  output.fact("rule", survey.rule());
}

void demo(DemoOptions& options, JobContext& context) {
  const Path folder = claim_folder(options.out);
  const Path frames = folder / "frames";
  const Path dataset = folder / "dive.fulmar";
  const Path mission = folder / "mission.fulmar";
  const Path report = folder / "report.html";
  const std::string seed = std::to_string(options.seed);
  step(context.progress, "simulate frames",
       {{"out", frames},
        {"frames", "144"},
        {"fps", "0.5"},
        {"min-depth", "4"},
        {"max-depth", "40"},
        {"width", "1224"},
        {"height", "1024"},
        {"mono", "true"},
        {"lighting", "rig"},
        {"seed", seed}});
  step(context.progress, "process",
       {{"input", frames}, {"config", frames / "config.toml"}, {"out", dataset}}, "input");
  step(context.progress, "simulate mission", {{"seed", seed}, {"out", mission}});
  step(context.progress, "report",
       {{"datasets", dataset},
        {"by", fmt::format("depth:{}", kLayerM)},
        {"mission", mission},
        {"title", "Demo"},
        {"out", report}},
       "datasets");
  print_profile(dataset, frames / "truth_concentration.csv", context.output);
  context.output.fact("dataset", dataset.string());
  context.output.fact("mission", mission.string());
  context.output.fact("report", std::filesystem::absolute(report).string());
}

const JobRegistration<DemoOptions> registration(
    "demo", "Run the whole flow on simulated input, ending in a report", demo);

}  // namespace
}  // namespace fulmar
