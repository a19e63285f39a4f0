// `taxonomy ...`: shows and changes a dataset's tree of taxa.

#include "fulmar/store/taxonomy.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "fulmar/core/text.h"
#include "fulmar/formats/taxon_tables.h"
#include "fulmar/jobs/job.h"
#include "fulmar/store/selection.h"

namespace fulmar {
namespace {

struct ViewOptions {
  Path dataset;

  void declare(Settings& settings) { settings.add("dataset", dataset, "The dataset").positional(); }
};

struct EditOptions {
  Path dataset;
  std::string person;

  void declare(Settings& settings) {
    settings.add("dataset", dataset, "The dataset").positional();
    settings.add("person", person, "Who makes the change, for the history");
  }
};

// All of a change happens, or none of it.
void edit(const EditOptions& options, JobContext& context,
          const std::function<void(TaxonomyEditor&)>& change) {
  Dataset dataset(options.dataset, Dataset::Access::kWrite);
  Transaction transaction(dataset);
  TaxonomyEditor editor(dataset, options.person);
  change(editor);
  transaction.commit();
  context.output.fact("changes", editor.changes());
}

std::map<RowId, std::int64_t> count_objects(const Dataset& dataset) {
  std::map<RowId, std::int64_t> counts;
  select_objects(dataset, {}, [&](const SelectedObject& object) {
    if (object.taxon_id) ++counts[*object.taxon_id];
  });
  return counts;
}

void show(ViewOptions& options, JobContext& context) {
  const Dataset dataset(options.dataset);
  const TaxonTree tree(dataset);
  std::map<RowId, std::int64_t> own = count_objects(dataset);
  std::map<RowId, std::int64_t> below;
  std::map<RowId, std::vector<std::string>> former_names;
  std::map<std::vector<std::string>, const TaxonRecord*> by_lineage;
  for (const auto& [id, taxon] : tree.taxa()) {
    if (taxon.merged_into) {
      former_names[*taxon.merged_into].push_back(taxon.name);
      continue;
    }
    std::vector<std::string> names;
    for (const TaxonRecord* above : tree.lineage(id)) {
      below[above->id] += own[id];
      names.push_back(above->name);
    }
    by_lineage[names] = &taxon;
  }
  context.output.columns({"name", "parent", "rank", "aphia_id", "other_ids", "objects",
                          "objects_at_or_below", "former_names", "lineage"});
  for (const auto& [names, taxon] : by_lineage) {
    context.output.row({taxon->name, names.size() > 1 ? names[names.size() - 2] : "", taxon->rank,
                        taxon->aphia_id, other_ids_of(dataset, taxon->id), own[taxon->id],
                        below[taxon->id],
                        fmt::format("{}", fmt::join(former_names[taxon->id], " | ")),
                        fmt::format("{}", fmt::join(names, ">"))});
  }
}

// EcoTaxa's labels carry their parent to tell homonyms apart: egg<other, part (Annelida).
std::string name_to_look_up(const std::string& label) {
  std::string name(trim(std::string_view(label).substr(0, label.find('<'))));
  if (name.ends_with(')')) name = name.substr(0, name.rfind(" ("));
  std::ranges::replace(name, '_', ' ');
  for (const std::string_view ending : {" sp.", " spp.", " sp", " spp"}) {
    if (name.ends_with(ending)) name.resize(name.size() - ending.size());
  }
  return name;
}

void names(ViewOptions& options, JobContext& context) {
  const Dataset dataset(options.dataset);
  context.output.columns({"label", "ScientificName"});
  for (Query query(dataset,
                   "SELECT name FROM taxa WHERE merged_into IS NULL AND aphia_id IS NULL "
                   "ORDER BY name");
       query.next();) {
    const auto label = query.get<std::string>();
    context.output.row({label, name_to_look_up(label)});
  }
}

void history(ViewOptions& options, JobContext& context) {
  const Dataset dataset(options.dataset);
  context.output.columns({"time", "person", "action", "taxon", "from", "to"});
  for (Query query(dataset,
                   "SELECT time, person, action, name, old_value, new_value FROM taxon_history h "
                   "JOIN taxa ON taxa.id = taxon_id ORDER BY h.id");
       query.next();) {
    std::vector<Cell> cells{format_time(query.get<double>())};
    while (cells.size() < 6) cells.emplace_back(query.get<std::string>());
    context.output.row(cells);
  }
}

struct SetOptions {
  EditOptions edit;
  std::string name;
  std::string parent;
  std::string rank;
  std::string aphia_id;
  std::vector<std::string> ids;

  void declare(Settings& settings) {
    edit.declare(settings);
    settings.add("name", name, "The taxon; it is added if it is new").positional();
    settings.add("parent", parent, "The taxon above it, added if new; \"\" for none");
    settings.add("rank", rank, "Such as class, order or genus; \"\" for none");
    settings.add("aphia-id", aphia_id, "Its number in WoRMS; \"\" for none");
    settings.add("id", ids, "Its id in another register, as in gbif=203; may be repeated");
  }
};

void set(SetOptions& options, JobContext& context) {
  edit(options.edit, context, [&](TaxonomyEditor& editor) {
    const auto given = [&](const char* name) { return context.settings.at(name).is_given; };
    const auto named = [&](const std::string& name) {
      if (const auto known = editor.find(name)) return known->id;
      context.progress.note(fmt::format("Adding the taxon {}.", name));
      return editor.add(name).id;
    };
    const RowId id = named(options.name);
    if (given("parent")) {
      // An exact name, so that the label "calanus" can go under a new genus "Calanus".
      editor.set_parent(
          id, options.parent.empty() ? std::nullopt : std::optional(editor.add(options.parent).id));
    }
    if (given("rank")) editor.set_rank(id, options.rank);
    if (given("aphia-id")) editor.set_outside_id(id, "aphia", options.aphia_id);
    for (const std::string& pair : options.ids) {
      const auto parts = split(pair, '=');
      if (parts.size() != 2) throw UsageError("--id must be REGISTER=ID, not \"{}\"", pair);
      editor.set_outside_id(id, parts[0], parts[1]);
    }
  });
}

struct RenameOptions {
  EditOptions edit;
  std::string name;
  std::string new_name;

  void declare(Settings& settings) {
    edit.declare(settings);
    settings.add("name", name, "The taxon").positional();
    settings.add("new-name", new_name, "Its new name").positional();
  }
};

void rename(RenameOptions& options, JobContext& context) {
  edit(options.edit, context, [&](TaxonomyEditor& editor) {
    editor.rename(editor.require(options.name).id, options.new_name);
  });
}

struct UnmergeOptions {
  EditOptions edit;
  std::vector<std::string> names;

  void declare(Settings& settings) {
    edit.declare(settings);
    settings.add("names", names, "The taxa that were merged").positional();
  }
};

struct MergeOptions {
  EditOptions edit;
  std::vector<std::string> names;
  std::string into;

  void declare(Settings& settings) {
    edit.declare(settings);
    settings.add("names", names, "The taxa to merge").positional();
    settings.add("into", into, "The taxon that they become; it is added if it is new").required();
  }
};

void merge(MergeOptions& options, JobContext& context) {
  edit(options.edit, context, [&](TaxonomyEditor& editor) {
    for (const std::string& name : options.names) {
      const RowId id = editor.require(name).id;
      if (const RowId into = editor.add(options.into).id; into != id) editor.merge(id, into);
    }
  });
}

void unmerge(UnmergeOptions& options, JobContext& context) {
  edit(options.edit, context, [&](TaxonomyEditor& editor) {
    for (const std::string& name : options.names) editor.unmerge(name);
  });
}

struct LoadOptions {
  EditOptions edit;
  Path file;

  void declare(Settings& settings) {
    edit.declare(settings);
    settings.add("file", file, "The table").positional();
  }
};

void load(LoadOptions& options, JobContext& context) {
  edit(options.edit, context, [&](TaxonomyEditor& editor) {
    context.output.fact("taxa", load_taxon_table(options.file, editor));
  });
}

struct MatchOptions {
  EditOptions edit;
  Path file;
  bool inexact = false;

  void declare(Settings& settings) {
    edit.declare(settings);
    settings.add("file", file, "What WoRMS sent back, as text or .xlsx").positional();
    settings.add("inexact", inexact, "Also take phonetic and near matches");
  }
};

void match(MatchOptions& options, JobContext& context) {
  edit(options.edit, context, [&](TaxonomyEditor& editor) {
    const WormsReport report =
        load_worms_match(options.file, options.inexact, editor, context.progress);
    context.output.fact("matched", report.matched);
    context.output.fact("inexact", report.inexact);
    context.output.fact("unmatched", report.unmatched);
    context.output.fact("not_in_dataset", report.not_in_dataset);
  });
}

const JobRegistration<ViewOptions> show_job("taxonomy show", "List the tree of taxa", show);
const JobRegistration<ViewOptions> names_job(
    "taxonomy names", "List the names without an AphiaID, for WoRMS's taxon match", names);
const JobRegistration<ViewOptions> history_job("taxonomy history", "List every change", history);
const JobRegistration<SetOptions> set_job("taxonomy set", "Set a taxon's parent, rank or ids", set);
const JobRegistration<RenameOptions> rename_job("taxonomy rename", "Rename a taxon", rename);
const JobRegistration<MergeOptions> merge_job("taxonomy merge", "Merge taxa into one", merge);
const JobRegistration<UnmergeOptions> unmerge_job("taxonomy unmerge", "Undo a merge", unmerge);
const JobRegistration<LoadOptions> load_job(
    "taxonomy load", "Apply a table of names with their parents, ranks and ids", load);
const JobRegistration<MatchOptions> match_job("taxonomy match",
                                              "Apply the file that WoRMS's taxon match gave",
                                              match);

}  // namespace
}  // namespace fulmar
