// `import`: other instruments' and tools' files into a dataset, all of them or none.

#include <fmt/ranges.h>

#include "fulmar/formats/frames/peer_config.h"
#include "fulmar/formats/instruments/import_tree.h"
#include "fulmar/jobs/job.h"
#include "fulmar/jobs/threads.h"
#include "fulmar/store/shards.h"
#include "fulmar/store/staged_dataset.h"

namespace fulmar {
namespace {

struct ImportJobOptions {
  std::vector<Path> inputs;
  Path out;
  Path config;
  ImportOptions import;
  AnnotationOptions annotations;
  ShardOption shard;
  bool strict = false;
  int threads = 0;

  void declare(Settings& settings) {
    settings.add("input", inputs, "Files, folders or archives; what they hold is recognised")
        .positional();
    settings.add("out", out, "The dataset to make, or to add to").required();
    settings.add("config", config,
                 "A PySilCam or PyOPIA settings file, for the pixel size and path length");
    import.declare(settings);
    annotations.declare(settings);
    shard.declare(settings);
    settings.add("strict", strict, "Import nothing if anything is wrong");
    settings.add("threads", threads, "Threads for measuring crops; 0 uses every core")
        .range(0, 1024);
  }
};

// Says what results will lack, and how to supply it.
void warn_of_gaps(const Importer& importer) {
  std::map<std::string, std::vector<std::string>> names_by_gap;
  for (const SampleRecord& sample : read_samples(importer.dataset)) {
    if (!importer.report.samples.contains(sample.id)) continue;
    const auto add = [&](std::string_view gap) {
      names_by_gap[std::string(gap)].push_back(sample.name);
    };
    if (sample.status != kStatusOk) {
      add(fmt::format("left out of results as {}", sample.status));
      continue;
    }
    if (!sample.pixel_size_um) add("no pixel size, so sizes are in pixels; give --pixel-size");
    if (importer.dataset.value<bool>("SELECT 1 FROM frames WHERE sample_id = ?", sample.id))
      continue;
    if (!sample.volume_l) {
      add(fmt::format("no volume{}, so no concentration; import a sample sheet",
                      sample.subsample_fraction ? "" : " or split"));
    } else if (!sample.subsample_fraction) {
      add("no split, dilution or volume imaged, so no concentration; import a sample sheet");
    }
  }
  for (const auto& [gap, names] : names_by_gap) {
    importer.progress.note(
        fmt::format("{}{}: {}", names[0],
                    names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : "", gap));
  }
}

void summarise(const Importer& importer, JobOutput& output) {
  const ImportReport& report = importer.report;
  std::set<std::string> hauls;
  for (const SampleRecord& sample : read_samples(importer.dataset)) {
    if (report.samples.contains(sample.id))
      hauls.insert(sample.haul.empty() ? sample.name : sample.haul);
  }
  output.fact("format", fmt::format("{}", fmt::join(report.formats, " ")));
  output.fact("samples", hauls.size());
  output.fact("objects", report.objects);
  output.fact("objects_known", report.objects_known);
  output.fact("crops", report.crops);
  output.fact("labels", report.labels);
  output.fact("predictions", report.predictions);
  for (const auto& [name, count] : report.further) output.fact(name, count);
  output.fact("problems", importer.problems.total());
  for (const auto& [kind, count] : importer.problems.counts()) output.fact(kind, count);
}

void import_into(Dataset& dataset, const ImportJobOptions& options, JobContext& context) {
  // Beside the dataset, as the system's temporary folder is often small.
  const StagedOutput scratch(std::filesystem::absolute(options.out) += ".unpacked", true);
  Transaction transaction(dataset);
  add_run(dataset, "import", context.settings.to_json());
  Importer importer(dataset, options.import, context.progress);
  run_on_threads(options.threads > 0 ? std::optional(options.threads) : std::nullopt, [&] {
    import_inputs(options.inputs, options.annotations, scratch.path(), importer);
  });
  if (options.strict && importer.problems.total() > 0) {
    throw Error("nothing was imported, as --strict allows no problem and there were {}",
                importer.problems.total());
  }
  context.progress.throw_if_cancelled();
  if (!options.import.shard.is_whole()) {
    save_shard(dataset, {"import", digest_of_listing(options.inputs), options.import.shard,
                         result_settings(context.settings), true});
    take_whole_jobs(dataset);
  }
  transaction.commit();
  warn_of_gaps(importer);
  summarise(importer, context.output);
}

void read_calibration(const Path& file, Settings& settings) {
  const auto config = read_peer_config(file);
  if (!config) return settings.read_toml(file);
  for (const auto& [name, value] : config->settings) {
    const bool is_calibration = name == "pixel-size" || name == "path-length";
    if (is_calibration && !settings.at(name).is_given)
      settings.at(name).assign(fmt::to_string(value));
  }
}

void run_import(ImportJobOptions& options, JobContext& context) {
  if (!options.config.empty()) read_calibration(options.config, context.settings);
  if (const std::size_t count = options.import.frame_size_px.size(); count != 0 && count != 2) {
    throw UsageError("--frame-size takes a width and a height, such as 2448,2048");
  }
  options.import.shard = options.shard.parse();
  if (std::filesystem::exists(options.out)) {
    Dataset dataset(options.out, Dataset::Access::kWrite);
    return import_into(dataset, options, context);
  }
  StagedDataset staged(options.out, false);
  import_into(staged.dataset(), options, context);
  staged.publish();
}

const JobRegistration<ImportJobOptions> kRegistration(
    "import", "Bring in instruments' files, annotations, crops, sensor logs and sample sheets",
    run_import);

}  // namespace
}  // namespace fulmar
