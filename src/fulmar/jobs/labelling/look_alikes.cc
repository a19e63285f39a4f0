// `cluster` and `layout`: groups of look-alikes, and a map of them.

#include <algorithm>

#include "fulmar/jobs/labelling/embed.h"
#include "fulmar/jobs/threads.h"
#include "fulmar/labelling/embeddings.h"
#include "fulmar/labelling/labelling.h"
#include "fulmar/similarity/clusters.h"
#include "fulmar/similarity/layout.h"
#include "fulmar/store/object_scan.h"
#include "fulmar/store/rows.h"

namespace fulmar {
namespace {

struct LookAlikeOptions {
  EmbedOptions embed;
  ObjectFilter filter;
  bool unlabelled = false;
  std::uint64_t seed = 1;

  void declare_objects(Settings& settings) {
    embed.declare(settings);
    settings.add("unlabelled", unlabelled, "Only objects that no person has labelled");
    settings.add("seed", seed, "Of the random choices");
    filter.declare(settings);
  }
};

struct LayoutOptions : LookAlikeOptions {
  void declare(Settings& settings) { declare_objects(settings); }
};

struct ClusterOptions : LookAlikeOptions {
  ClusteringOptions clustering;
  bool summary = false;

  void declare(Settings& settings) {
    settings.add("detail", clustering.detail, "More gives smaller clusters").range(0.01, 100);
    settings
        .add("min-agreement", clustering.min_agreement,
             "The share of an object's look-alikes that must be in its cluster; 0 places them all")
        .range(0, 1);
    settings.add("min-size", clustering.min_size, "Objects in the smallest cluster").range(1, 1e9);
    settings.add("summary", summary, "A row for each cluster, not for each object");
    declare_objects(settings);
  }
};

// The chosen objects' embeddings and neighbours.
struct LookAlikes {
  LookAlikes(const LookAlikeOptions& options, JobContext& context)
      : dataset(options.embed.dataset, Dataset::Access::kWrite) {
    std::vector<RowId> chosen;
    scan_objects(dataset, options.filter, ObjectFields::kForCounting,
                 [&](const SelectedObject&, const ObjectFacts& object) {
                   if (!options.unlabelled || object.given == LabelStatus::kNone) {
                     chosen.push_back(object.id);
                   }
                 });
    if (chosen.empty()) throw FileError(dataset.file(), "has no objects, or none that were chosen");
    std::ranges::sort(chosen);
    ensure_embeddings(options.embed, context);
    embeddings = load_embeddings(dataset, context.progress, &chosen);
    if (embeddings.object_ids.empty()) {
      throw FileError(dataset.file(), "none of the chosen objects has an embedding; try --model");
    }
    without_embedding = chosen.size() - embeddings.object_ids.size();
    run_on_threads(options.embed.threads, [&] {
      graph = find_neighbours(embeddings.directions, {.seed = options.seed}, context.progress);
    });
  }

  void write_facts(JobOutput& output) const {
    output.fact("objects", embeddings.object_ids.size());
    output.fact("without_embedding", without_embedding);
    output.fact("model", embeddings.model);
  }

  // A row for each object that has an embedding: its names, its label, and what `add` appends.
  void list(JobOutput& output, const auto& add) const {
    std::vector<std::pair<RowId, std::size_t>> rows;
    rows.reserve(embeddings.object_ids.size());
    for (const RowId id : embeddings.object_ids) rows.emplace_back(id, rows.size());
    std::ranges::sort(rows);
    select_objects(dataset, {.include_left_out = true}, [&](const SelectedObject& object) {
      const auto found = std::ranges::lower_bound(rows, std::pair(object.id, std::size_t{0}));
      if (found == rows.end() || found->first != object.id) return;
      const auto [first, second] = add(found->second);
      output.row({object.name, object.source, first, second, object.label, object.status});
    });
  }

  Dataset dataset;
  LoadedEmbeddings embeddings;
  NeighbourGraph graph;
  std::size_t without_embedding = 0;
};

void cluster(ClusterOptions& options, JobContext& context) {
  LookAlikes found(options, context);
  options.clustering.seed = options.seed;
  const std::vector<ClusterPlace> places =
      find_clusters(found.embeddings.directions, found.graph, options.clustering);
  const int clusters = std::ranges::max(places, {}, &ClusterPlace::cluster).cluster;
  Dataset& dataset = found.dataset;
  Transaction transaction(dataset);
  add_run(dataset, "cluster", context.settings.to_json());
  dataset.execute("DELETE FROM cluster_members");
  dataset.execute("DELETE FROM clusters");
  for (int id = 1; id <= clusters; ++id)
    dataset.execute("INSERT INTO clusters (id) VALUES (?)", id);
  for (std::size_t row = 0; row < places.size(); ++row) {
    if (places[row].cluster == 0) continue;
    dataset.execute("INSERT INTO cluster_members VALUES (?, ?, ?)",
                    found.embeddings.object_ids[row], places[row].cluster,
                    double{places[row].typicality});
  }
  transaction.commit();
  if (options.summary) {
    context.output.columns({"cluster", "objects", "unlabelled", "commonest_label", "example"});
    for (const ClusterSummary& one : Labelling(dataset.file()).clusters()) {
      context.output.row({one.id, one.objects, one.unlabelled, one.label,
                          dataset.value<std::string>("SELECT name FROM objects WHERE id = ?",
                                                     one.examples.front())});
    }
  } else {
    context.output.columns({"id", "source", "cluster", "typicality", "label", "status"});
    found.list(context.output, [&](std::size_t row) {
      const auto [number, typicality] = places[row];
      return number == 0 ? std::pair<Cell, Cell>()
                         : std::pair<Cell, Cell>(number, std::round(typicality * 1e4) / 1e4);
    });
  }
  context.output.fact("clusters", clusters);
  context.output.fact("in_no_cluster", std::ranges::count(places, 0, &ClusterPlace::cluster));
  found.write_facts(context.output);
}

void layout(LayoutOptions& options, JobContext& context) {
  LookAlikes found(options, context);
  const auto spots =
      lay_out(found.embeddings.directions, found.graph, options.seed, context.progress);
  const auto rounded = [&](std::size_t row) {
    return std::pair(std::round(spots[row][0] * 1e6) / 1e6, std::round(spots[row][1] * 1e6) / 1e6);
  };
  Dataset& dataset = found.dataset;
  Transaction transaction(dataset);
  add_run(dataset, "layout", context.settings.to_json());
  dataset.execute("DELETE FROM layout");
  for (std::size_t row = 0; row < spots.size(); ++row) {
    const auto [x, y] = rounded(row);
    dataset.execute("INSERT INTO layout VALUES (?, ?, ?)", found.embeddings.object_ids[row], x, y);
  }
  transaction.commit();
  context.output.columns({"id", "source", "x", "y", "label", "status"});
  found.list(context.output, rounded);
  found.write_facts(context.output);
}

const JobRegistration<ClusterOptions> cluster_registration(
    "cluster", "Group look-alike objects, for labelling", cluster);
const JobRegistration<LayoutOptions> layout_registration(
    "layout", "Place objects on a flat map, with look-alikes together", layout);

}  // namespace
}  // namespace fulmar
