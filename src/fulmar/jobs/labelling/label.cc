// `label`, `history` and `undo`: people's labels from the command line.

#include "fulmar/jobs/job.h"
#include "fulmar/labelling/label_sheet.h"
#include "fulmar/labelling/labelling.h"
#include "fulmar/labelling/object_names.h"

namespace fulmar {
namespace {

struct PersonOptions {
  Path dataset;
  std::string person;

  void declare_person(Settings& settings) {
    settings.add("dataset", dataset, "The dataset").positional();
    settings.add("person", person,
                 "Who makes the change, for the history; by default the login name");
  }

  [[nodiscard]] std::string who() const {
    const char* login = std::getenv("USER");
    return !person.empty() ? person : login != nullptr && *login != 0 ? login : "unnamed";
  }
};

struct LabelOptions : PersonOptions {
  Path file;
  std::vector<std::string> objects;
  std::optional<int> cluster;
  LabelEdit edit;
  std::vector<std::string> tags;
  std::vector<std::string> without_tags;

  void declare(Settings& settings) {
    declare_person(settings);
    settings.add("file", file,
                 "A table with the columns id and label, and optionally status, tags, without_tags "
                 "and picked. Rows with none of them filled in are passed over");
    settings.add("object", objects, "An object's id or file name; may be repeated");
    settings.add("cluster", cluster, "Every unlabelled object of this cluster, recorded as unseen");
    settings.add("label", edit.label, "The label for --object or --cluster");
    settings.add("status", edit.status, "For --object")
        .choices({"validated", "dubious", "discarded", "withdrawn"});
    settings.add("tag", tags, "A trait that each --object has; may be repeated");
    settings.add("without-tag", without_tags, "A trait that it lacks");
  }
};

struct UndoOptions : PersonOptions {
  std::optional<int> action;
  bool redo = false;

  void declare(Settings& settings) {
    declare_person(settings);
    settings.add("action", action, "Its number in `history`; by default the person's latest");
    settings.add("redo", redo, "Take back the person's latest undo");
  }
};

struct HistoryOptions {
  Path dataset;
  std::string object;
  int count = 50;

  void declare(Settings& settings) {
    settings.add("dataset", dataset, "The dataset").positional();
    settings.add("object", object, "Every label and tag that this object has had");
    settings.add("count", count, "Otherwise: so many of the latest actions").range(1, 1e9);
  }
};

void report(const LabelAction& action, JobOutput& output) {
  output.fact("action", action.id == 0 ? Cell() : Cell(action.id));
  output.fact("changes", action.objects);
  output.fact("summary", action.id == 0 ? "nothing changed" : action.summary);
}

LabelSheet from_flags(const Dataset& dataset, const LabelOptions& options, bool has_status) {
  std::vector<RowId> ids;
  ids.reserve(options.objects.size());
  ObjectNames names(dataset);
  for (const std::string& name : options.objects) ids.push_back(names.require(name));
  LabelSheet sheet;
  if (has_status || !options.edit.label.empty()) {
    sheet.labels.emplace_back(options.edit).objects = ids;
  }
  for (const std::string& tag : options.tags) sheet.tags.push_back({ids, tag, true});
  for (const std::string& tag : options.without_tags) sheet.tags.push_back({ids, tag, false});
  if (sheet.labels.empty() && sheet.tags.empty()) {
    throw UsageError("say what to give the objects: --label, --status, --tag or --without-tag");
  }
  return sheet;
}

void label(LabelOptions& options, JobContext& context) {
  if (!options.file.empty() + !options.objects.empty() + options.cluster.has_value() != 1) {
    throw UsageError("give one of --file, --object and --cluster");
  }
  const bool has_status = context.settings.at("status").is_given;
  if (options.objects.empty() &&
      (has_status || !options.tags.empty() || !options.without_tags.empty())) {
    throw UsageError("--status, --tag and --without-tag go with --object");
  }
  if (options.cluster) {
    if (options.edit.label.empty()) throw UsageError("name the cluster's label with --label");
    return report(Labelling(options.dataset)
                      .approve_cluster(options.who(), *options.cluster, options.edit.label, {}, {}),
                  context.output);
  }
  if (!options.file.empty() && !options.edit.label.empty()) {
    throw UsageError("--label does not go with --file, whose table names the labels");
  }
  // First, as a pipe may come from a command that is still reading the dataset.
  const TableSource table = options.file.empty() ? TableSource() : table_in_file(options.file);
  Dataset dataset(options.dataset, Dataset::Access::kWrite);
  const LabelSheet sheet = options.file.empty() ? from_flags(dataset, options, has_status)
                                                : read_label_sheet(dataset, table);
  const RowId last_taxon = dataset.value<RowId>("SELECT max(id) FROM taxa").value_or(0);
  report(apply_edits(dataset, options.who(), sheet.labels, sheet.tags), context.output);
  if (!options.file.empty()) context.output.fact("rows_left_empty", sheet.empty_rows);
  // So that a slip of the keyboard is noticed.
  context.output.fact("new_taxa",
                      dataset.value<std::string>(
                          "SELECT group_concat(name, '; ') FROM taxa WHERE id > ?", last_taxon));
}

void undo(UndoOptions& options, JobContext& context) {
  Dataset dataset(options.dataset, Dataset::Access::kWrite);
  const std::string person = options.who();
  const std::optional<RowId> action = options.action ? std::optional<RowId>(*options.action)
                                      : options.redo ? action_to_redo(dataset, person)
                                                     : action_to_undo(dataset, person);
  if (!action) {
    throw FileError(options.dataset, "{} has nothing to {}; `fulmar history` lists the actions",
                    person, options.redo ? "redo" : "undo");
  }
  report(undo_action(dataset, person, *action), context.output);
}

void history(HistoryOptions& options, JobContext& context) {
  const Dataset dataset(options.dataset);
  JobOutput& output = context.output;
  if (options.object.empty()) {
    output.columns({"action", "time", "person", "summary", "changes", "undone"});
    for (const LabelAction& action : recent_actions(dataset, options.count)) {
      output.row({action.id, format_time(action.time), action.person, action.summary,
                  action.objects, action.undone});
    }
    return;
  }
  const auto events = object_history(dataset, ObjectNames(dataset).require(options.object));
  output.columns(
      {"action", "time", "person", "label", "tag", "status", "picked", "inferred", "by_undo"});
  for (const ObjectEvent& event : events) {
    output.row({event.action_id, event.time ? format_time(*event.time) : "", event.person,
                event.is_tag ? "" : event.label, event.is_tag ? event.label : "", event.status,
                event.picked, event.inferred, event.by_undo});
  }
}

const JobRegistration<LabelOptions> label_registration(
    "label", "Give objects labels and trait tags, from a table or one by one", label);
const JobRegistration<UndoOptions> undo_registration("undo", "Take back a step of labelling", undo);
const JobRegistration<HistoryOptions> history_registration("history",
                                                           "List who labelled what, and when",
                                                           history);

}  // namespace
}  // namespace fulmar
