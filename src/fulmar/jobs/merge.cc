// `merge`: shards or deployments into one dataset.

#include "fulmar/store/merge.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "fulmar/jobs/input_files.h"
#include "fulmar/jobs/job.h"
#include "fulmar/jobs/process/shard_frames.h"
#include "fulmar/store/rows.h"
#include "fulmar/store/staged_dataset.h"

namespace fulmar {
namespace {

struct MergeOptions {
  std::vector<Path> inputs;
  Path out;
  bool overwrite = false;

  void declare(Settings& settings) {
    settings.add("input", inputs, "Datasets, or folders of them; shards may come in any order")
        .positional();
    settings.add("out", out, "The dataset to make").required();
    settings.add("overwrite", overwrite, "Replace the dataset if it exists");
  }
};

std::vector<Path> datasets_in(const MergeOptions& options) {
  return input_files(options.inputs, "datasets", [&](const Path& file) {
    return is_dataset(file) && !(exists(options.out) && equivalent(file, options.out));
  });
}

// Each job's shards in their order, where the first of them was given. Refuses an incomplete job.
std::vector<Path> in_order(const std::vector<Path>& files) {
  std::vector<ShardRecord> shards;
  std::map<std::string, std::size_t> job_places;
  std::multimap<std::pair<std::size_t, int>, Path> placed;
  for (const Path& file : files) {
    const std::vector<ShardRecord> own = read_shards(Dataset(file));
    std::pair place(placed.size(), 0);
    if (!own.empty()) {
      place = {job_places.try_emplace(own[0].work, placed.size()).first->second, own[0].shard.part};
    }
    placed.emplace(place, file);
    shards.insert(shards.end(), own.begin(), own.end());
  }
  if (const auto faults = shard_faults(shards); !faults.empty()) {
    throw Error("nothing was merged: {}", fmt::join(faults, "\n  and "));
  }
  std::vector<Path> ordered;
  ordered.reserve(placed.size());
  for (const auto& [place, file] : placed) ordered.push_back(file);
  return ordered;
}

void merge(MergeOptions& options, JobContext& context) {
  const std::vector<Path> files = in_order(datasets_in(options));
  StagedDataset staged(options.out, options.overwrite);
  Dataset& dataset = staged.dataset();
  for (std::size_t done = 0; const Path& file : files) {
    context.progress.update("datasets", done++, files.size());
    merge_dataset(dataset, file, context.progress);
  }
  Transaction transaction(dataset);
  join_shards(dataset);
  add_run(dataset, "merge", context.settings.to_json());
  transaction.commit();

  const auto count = [&](const char* rows) {
    return dataset.value<std::int64_t>(fmt::format("SELECT count(*) FROM {}", rows));
  };
  context.output.fact("dataset", options.out.string());
  context.output.fact("merged", files.size());
  context.output.fact("samples", count("samples"));
  context.output.fact("frames", count("frames"));
  context.output.fact("objects", count("objects WHERE NOT retired"));
  staged.publish();
}

const JobRegistration<MergeOptions> registration(
    "merge", "Join the shards of a job, or several deployments, into one dataset", merge);

}  // namespace
}  // namespace fulmar
