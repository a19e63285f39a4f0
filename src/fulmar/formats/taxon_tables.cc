#include "fulmar/formats/taxon_tables.h"

#include <algorithm>
#include <set>

#include "fulmar/core/class_names.h"
#include "fulmar/core/text.h"
#include "fulmar/formats/workbook.h"

namespace fulmar {
namespace {

struct RankedName {
  std::string name;
  std::string rank;
};

struct Match {
  RowId label = 0;
  std::string aphia_id;
  std::vector<RankedName> lineage;  // Ends in the accepted name.
  std::size_t line = 0;
};

// Spreadsheets and R write NA into the cells that WoRMS leaves empty.
std::string filled(const TableReader& table, Column column) {
  return std::string(is_missing(table.text(column)) ? "" : table.text(column));
}

std::string id_in(const TableReader& table, Column column) {
  if (table.text(column).find(':') != std::string_view::npos) return filled(table, column);
  const auto number = table.integer(column);
  return number ? std::to_string(*number) : "";
}

// WoRMS adds its columns after the user's, which may have the same names. R and pandas number the
// repeats.
class WormsColumns {
 public:
  explicit WormsColumns(const TableReader& table) : table_(table) {
    for (std::size_t column = 0; column < table.names().size(); ++column) {
      std::string key = column_key(table.names()[column]);
      key.erase(key.find_last_not_of("_0123456789") + 1);
      std::erase(key, '_');
      last_[key] = column;
      if (key == "scientificname" && !first_name_column) first_name_column = column;
    }
    if (!at("aphiaid") && !at("lsid") && !at("aphiaidaccepted")) {
      throw FileError(table.file(),
                      "has no column AphiaID or LSID; tick them in WoRMS's taxon match");
    }
  }

  [[nodiscard]] Column at(const std::string& key) const {
    return last_.contains(key) ? Column(last_.at(key)) : std::nullopt;
  }
  [[nodiscard]] std::string text(const std::string& key) const { return filled(table_, at(key)); }

  // The accepted id and name go together, or else the matched ones.
  [[nodiscard]] std::pair<std::string, std::string> id_and_name() const {
    std::pair accepted(id_in(table_, at("aphiaidaccepted")), text("scientificnameaccepted"));
    if (!accepted.first.empty() && !accepted.second.empty()) return accepted;
    const std::string id = id_in(table_, at("aphiaid"));
    return {id.empty() ? text("lsid") : id, text("scientificname")};
  }

  [[nodiscard]] std::vector<RankedName> lineage_of(const std::string& name) const {
    std::vector<RankedName> lineage;
    for (const char* rank : {"kingdom", "phylum", "class", "order", "family", "genus"}) {
      if (!text(rank).empty()) lineage.push_back({text(rank), rank});
      if (text(rank) == name) return lineage;
    }
    std::string rank = to_lower(text("taxonrank"));
    if (!text("species").empty()) {
      if (rank.empty()) rank = text("subspecies").empty() ? "species" : "subspecies";
      // A synonym's accepted name may be in another genus.
      if (!text("genus").empty()) lineage.back().name = name.substr(0, name.find(' '));
    }
    lineage.push_back({name, rank});
    return lineage;
  }

  Column first_name_column;

 private:
  const TableReader& table_;
  std::map<std::string, std::size_t> last_;
};

// One name may stand at two ranks: Ctenophora is a phylum of animals and a genus of diatoms.
RowId place(const RankedName& step, std::optional<RowId> parent, TaxonomyEditor& editor) {
  TaxonRecord taxon = editor.add(step.name);
  if (!taxon.rank.empty() && !step.rank.empty() && taxon.rank != step.rank &&
      taxon.name == step.name && taxon.aphia_id) {
    taxon = editor.add(fmt::format("{} ({})", step.name, step.rank));
  }
  if (taxon.name != step.name && !taxon.name.starts_with(step.name + " (")) return taxon.id;
  if (!step.rank.empty()) editor.set_rank(taxon.id, step.rank);
  // A tree that already has steps between the two, such as a suborder, keeps them.
  if (parent && !editor.is_at_or_below(taxon.id, *parent) &&
      !editor.is_at_or_below(*parent, taxon.id)) {
    editor.set_parent(taxon.id, parent);
  }
  return taxon.id;
}

void place_all(const std::vector<Match>& matches, TaxonomyEditor& editor) {
  // Labels that bear their scientific name claim it first.
  for (const Match& match : matches) {
    if (editor.at(match.label).name != match.lineage.back().name) continue;
    if (!match.lineage.back().rank.empty()) editor.set_rank(match.label, match.lineage.back().rank);
    editor.set_outside_id(match.label, "aphia", match.aphia_id);
  }
  for (const Match& match : matches) {
    std::optional<RowId> above;
    for (const RankedName& step : match.lineage) above = place(step, above, editor);
    editor.set_outside_id(*above, "aphia", match.aphia_id);
    editor.set_outside_id(match.label, "aphia", match.aphia_id);
    if (!editor.is_at_or_below(*above, match.label)) editor.set_parent(match.label, above);
  }
}

}  // namespace

std::int64_t load_taxon_table(const Path& file, TaxonomyEditor& editor) {
  const TableSource source = table_in_file_or_workbook(file);
  const TableOptions options{.expected = {"name", "label", "parent", "rank", "aphia_id"}};
  TableReader table(source, options);
  const Column name = table.require({"name", "label", "taxon", "class"});
  const Column parent = table.find({"parent"});
  const Column rank = table.find({"rank"});
  const Column aphia_id = table.find({"aphia_id", "aphiaid"});
  const Column other_ids = table.find({"other_ids"});
  const Column merge_into = table.find({"merge_into"});
  if (!parent && !rank && !aphia_id && !other_ids && !merge_into) {
    throw FileError(file, "has no column parent, rank, aphia_id, other_ids or merge_into");
  }
  std::set<std::string> listed;
  for (TableReader rows(source, options); rows.next();) listed.emplace(rows.text(name));
  // Another letter case names the same taxon, unless the table tells the two apart: by a row for
  // each, or by relating them in one row, as in copepoda,Copepoda.
  const auto taxon_in = [&](Column column) {
    const std::string text(table.text(column));
    const auto twin = editor.find(text);
    const bool is_same = twin && class_key(twin->name) == class_key(text) &&
                         !(listed.contains(twin->name) && listed.contains(text)) &&
                         (column == name || class_key(text) != class_key(table.text(name)));
    return is_same ? twin->id : editor.add(text).id;
  };
  std::map<std::string, std::size_t> lines;
  while (table.next()) {
    const auto [first, is_new] = lines.emplace(table.text(name), table.line());
    if (!is_new) throw table.error("{} is on line {} too", first->first, first->second);
    const std::string aphia = id_in(table, aphia_id);
    try {
      const RowId id = taxon_in(name);
      // Merged since the table was made.
      if (class_key(editor.at(id).name) != class_key(table.text(name))) continue;
      if (!filled(table, parent).empty()) editor.set_parent(id, taxon_in(parent));
      if (!filled(table, rank).empty()) editor.set_rank(id, table.text(rank));
      if (!aphia.empty()) editor.set_outside_id(id, "aphia", aphia);
      for (const std::string_view pair : split(table.text(other_ids), ' ')) {
        const auto parts = split(pair, '=');
        if (parts.size() == 2) editor.set_outside_id(id, parts[0], parts[1]);
        if (parts.size() != 2 && !is_missing(pair)) throw Error("{} is not REGISTER=ID", pair);
      }
      if (!filled(table, merge_into).empty() && taxon_in(merge_into) != id) {
        editor.merge(id, taxon_in(merge_into));
      }
    } catch (const Error& error) {
      throw table.error("{}", error.what());
    }
  }
  return std::ssize(lines);
}

WormsReport load_worms_match(const Path& file, bool take_inexact, TaxonomyEditor& editor,
                             Progress& progress) {
  TableReader table(table_in_file_or_workbook(file),
                    {.expected = {"AphiaID", "Match type", "LSID", "ScientificName"}});
  const WormsColumns columns(table);
  WormsReport report;
  std::vector<Match> matches;
  while (table.next()) {
    const auto leave_out = [&](std::int64_t& count, const std::string& why) {
      ++count;
      progress.warn(table.error("{}", why).what());
    };
    // The name that was sent, under whatever heading.
    std::optional<TaxonRecord> label;
    for (const Column column : {columns.at("label"), Column(0), columns.first_name_column}) {
      if (!label && column) label = editor.find(table.text(column));
    }
    auto [aphia_id, name] = columns.id_and_name();
    const std::string type = column_key(columns.text("matchtype"));
    const bool exact = type.empty() || (type.starts_with("exact") && type != "exact_genus");
    if (!label) {
      leave_out(report.not_in_dataset, fmt::format("the dataset has no \"{}\"", table.text(0)));
    } else if (aphia_id.empty()) {
      leave_out(report.unmatched, fmt::format("WoRMS has no one match for {}", label->name));
    } else if (!exact && !take_inexact) {
      leave_out(report.inexact,
                fmt::format("{} is only a {} match for {}; check it, then add --inexact", name,
                            type, label->name));
    } else if (const auto earlier = std::ranges::find(matches, label->id, &Match::label);
               earlier == matches.end()) {
      matches.push_back({label->id, aphia_id, columns.lineage_of(name.empty() ? label->name : name),
                         table.line()});
    } else if (earlier->aphia_id != aphia_id) {
      throw table.error("{} has another AphiaID on line {}; keep the right one of the two rows",
                        label->name, earlier->line);
    }
  }
  place_all(matches, editor);
  report.matched = std::ssize(matches);
  return report;
}

}  // namespace fulmar
