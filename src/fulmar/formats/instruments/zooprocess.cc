// ZooProcess keeps a scan's measurements in a table, alone or at the end of a .pid file, and its
// metadata in up to four places: the .pid, NAME_meta.txt, and the project's two header tables.

#include "fulmar/core/digits.h"
#include "fulmar/core/text.h"
#include "fulmar/formats/instruments/amounts.h"
#include "fulmar/formats/instruments/json_fields.h"
#include "fulmar/formats/instruments/measurements.h"
#include "fulmar/formats/instruments/readers.h"
#include "fulmar/formats/table/records.h"

namespace fulmar {
namespace {

// By key in lower case. What is found first stands.
using ScanFields = std::map<std::string, std::string>;

// Returns the number of lines up to the table, or 0 if there is none.
std::size_t read_keyed_lines(const Path& file, ScanFields& fields) {
  // In the other sections "Date", "Min" and "Max" mean something else.
  static const std::set<std::string> kSections = {
      "", "[info]", "[sample]", "[fraction]", "[subsample]", "[particules_process]"};
  std::string section;
  for (RecordScanner lines(table_in_file(file), kWholeLines, 0); lines.next();) {
    const std::string_view line = lines.cells()[0];
    if (line.starts_with('[')) section = to_lower(line);
    if (section == "[data]") return lines.line();
    const auto mark = line.find('=');
    if (mark == std::string_view::npos || !kSections.contains(section)) continue;
    const std::string key = column_key(line.substr(0, mark));
    if (key != "date" || section.empty() || section == "[sample]") {
      fields.emplace(key, trim(line.substr(mark + 1)));
    }
  }
  return 0;
}

void add_row(const TableReader& table, ScanFields& fields) {
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    fields.emplace(column_key(table.names()[column]), table.text(column));
  }
}

void add_row_from(const std::optional<Path>& file, const char* key, const std::string& id,
                  ScanFields& fields) {
  if (!file) return;
  TableReader table(*file, {.expected = {key}});
  for (const Column column = table.require({key}); table.next();) {
    if (to_lower(table.text(column)) == to_lower(id)) return add_row(table, fields);
  }
}

// 47.5076 is 47 degrees and 50.76 minutes.
std::optional<double> from_degrees_and_minutes(std::optional<double> written, double limit) {
  if (!written || std::abs(*written) > limit) return std::nullopt;
  const double degrees = std::trunc(*written), minutes = (*written - degrees) * 100;
  return std::abs(minutes) < 60 ? std::optional(degrees + minutes / 60) : std::nullopt;
}

std::optional<double> number_in(const ScanFields& fields, const char* key) {
  const auto found = fields.find(key);
  return found == fields.end() ? std::nullopt : parse_decimal(found->second);
}

SampleRecord describe(const std::string& scan, ScanFields fields, const Path& file,
                      Importer& importer) {
  SampleRecord sample{
      .name = scan, .haul = fields["sampleid"], .instrument = "zooscan", .source = file};
  sample.status = status_by_words(scan);
  const auto number = [&](const char* key) { return number_in(fields, key); };
  if (const auto size_mm = known_amount(number("pixsize"))) {
    sample.pixel_size_um = *size_mm * 1000;
  } else if (const auto dpi = known_amount(number("resolution"))) {
    sample.pixel_size_um = 25400 / *dpi;
  }
  try {
    if (!is_missing(fields["date"]))
      sample.time = parse_time(fields["date"], importer.options.date_order());
  } catch (const Error& error) {
    importer.problems.add("bad_values", FileError(file, "{}", error.what()));
  }
  const auto latitude = from_degrees_and_minutes(number("latitude"), 90);
  const auto west = from_degrees_and_minutes(number("longitude"), 180);
  if (latitude && west) {
    sample.latitude = latitude;
    sample.longitude = -*west;
  }
  const auto depth = [&](const char* key) {
    return number(key) == 0 ? 0 : known_amount(number(key));
  };
  sample.depth_from_m = depth("zmin");
  sample.depth_to_m = depth("zmax");

  JsonFields kept;
  for (const auto& [key, value] : fields) kept.add("zooprocess_" + key, value);
  sample.extra = kept.json();
  const auto volume_m3 = known_amount(number("vol"));
  set_amounts(sample,
              {.water_l = volume_m3 ? std::optional(*volume_m3 * 1000) : std::nullopt,
               .split = known_amount(number(fields.contains("subpart") ? "subpart" : "fracnb"))});
  return sample;
}

std::string without_last_number(const std::string& name) { return name.substr(0, name.rfind('_')); }

void add_project_fields(const std::string& scan, const Path& file, const Companions& companions,
                        ScanFields& fields) {
  for (const char* ending : {"_dat1.pid", "_meta.txt", "_log.txt"}) {
    if (const auto other = companions.nearest(file, scan + ending))
      read_keyed_lines(*other, fields);
  }
  add_row_from(companions.nearest(file, "zooscan_scan_header_table.csv"), "scanid", scan, fields);
  // A scan is named SAMPLE_FRACTION_NUMBER.
  fields.emplace("sampleid", without_last_number(without_last_number(scan)));
  add_row_from(companions.nearest(file, "zooscan_sample_header_table.csv"), "sampleid",
               fields["sampleid"], fields);
}

}  // namespace

void import_zooprocess(const Path& file, const Companions& companions, Importer& importer) {
  ScanFields fields;
  const std::size_t preamble = extension_of(file) == ".pid" ? read_keyed_lines(file, fields) : 0;
  if (extension_of(file) == ".pid" && preamble == 0) throw FileError(file, "has no [Data] section");
  TableReader table(file, {.expected = {"label", "area", "bx"}, .skip_lines = preamble});
  const std::size_t label = table.require({"label"}), area = table.require({"area"});
  Column item = table.find({"item"});
  if (const auto blank = std::ranges::find(table.names(), "");
      !item && blank != table.names().end()) {
    item = blank - table.names().begin();
  }
  const MeasurementColumns measurements(table, "");
  std::vector<JsonKey> keys;
  for (const std::string& name : table.names()) keys.emplace_back("object_" + to_lower(name));

  SampleRecord sample;
  std::unordered_set<std::string> names;
  for (std::int64_t row = 1; table.next(); ++row) {
    const std::string scan(table.text(label));
    (void)table.required_number(area);
    if (scan.empty()) throw table.error("the Label, which names the scan, is empty");
    if (sample.name != scan) {
      if (!sample.name.empty()) fields.clear();
      add_project_fields(scan, file, companions, fields);
      sample = describe(scan, fields, file, importer);
    }
    ImportedObject object{.origin = fmt::format("{}: line {}", file.string(), table.line())};
    ObjectRecord& record = object.record;
    record.source = record.name = fmt::format("{}_{}", scan, table.integer(item).value_or(row));
    if (!names.insert(record.name).second) {
      importer.problems.add("duplicate_ids",
                            table.error("{} comes again, and is left out", record.name));
      continue;
    }
    // The scan may have come through EcoTaxa already, under another name.
    const auto known = importer.find(record.name);
    if (sample.id == 0 && known) importer.complete_sample(sample.id = known->sample_id, sample);
    if (sample.id == 0) sample.id = importer.add_sample(sample);
    record.sample_id = sample.id;
    measurements.read(table, 1, record);
    JsonFields kept;
    for (std::size_t column = 0; column < keys.size(); ++column) {
      if (column != label && column != item) kept.add(keys[column], table, column);
    }
    object.extra = kept.json();
    if (const auto image = companions.nearest(file, record.name + ".jpg")) {
      const int threshold = std::clamp(number_in(fields, "threshold").value_or(243), 0.0, 255.0);
      object.load = [image, threshold, area_px = table.number(area)] {
        return Vignette{.bytes = read_file(*image),
                        .may_have_footer = true,
                        .threshold = threshold,
                        .area_px = area_px};
      };
    }
    importer.add(std::move(object), known);
  }
  if (sample.name.empty()) throw FileError(file, "lists no objects");
}

void attach_zooscan_table(const Path& file, const Companions& /*companions*/, Importer& importer) {
  TableReader table(file, {.expected = {"sampleid"}});
  const Column scan = table.find({"scanid"}), haul = table.require({"sampleid"});
  bool found = false;
  while (table.next()) {
    ScanFields fields;
    add_row(table, fields);
    std::vector<RowId> ids;
    for (Query query(importer.dataset, "SELECT id FROM samples WHERE name = ?1 OR haul = ?1",
                     table.text(scan ? scan : haul));
         query.next(); found = true) {
      ids.push_back(query.get<RowId>());
    }
    for (const RowId id : ids) {
      importer.complete_sample(id, describe(std::string(table.text(haul)), fields, file, importer));
      if (scan)
        importer.dataset.execute("UPDATE samples SET haul = ? WHERE id = ?", table.text(haul), id);
    }
  }
  if (!found)
    throw FileError(file, "none of its samples is in the dataset; import their scans first");
}

}  // namespace fulmar
