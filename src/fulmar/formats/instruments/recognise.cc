#include "fulmar/formats/instruments/recognise.h"

#include <algorithm>
#include <fstream>

#include "fulmar/core/text.h"
#include "fulmar/formats/instruments/ifcb_bin.h"
#include "fulmar/formats/sensors/sensor_table.h"
#include "fulmar/formats/vehicle_log.h"

namespace fulmar {
namespace {

// A log may count its rows in a column called "sample", so the names have to be the dataset's too.
void attach_table(const Path& file, const Companions& companions, Importer& importer) {
  TableOptions options{.expected = {sample_column_names().begin(), sample_column_names().end()}};
  options.expected.insert(options.expected.end(), {"time", "timestamp", "latitude", "depth_m"});
  TableReader table(file, options);
  const Column sample = table.find(sample_column_names());
  const bool has_time = find_time_columns(table).date.has_value();
  if (!sample &&
      (!has_time || table.find({"volume_m3", "volume_l", "split", "dilution", "exclude"}))) {
    throw FileError(file,
                    "is no table of objects, and lacks the column that makes it a sensor log "
                    "(time) or a sample sheet (sample)");
  }
  bool is_sheet = sample && !has_time;
  while (sample && !is_sheet && table.next()) {
    is_sheet = !table.number_if_any(sample) ||
               importer.dataset.value<int>("SELECT 1 FROM samples WHERE name = ?1 OR haul = ?1",
                                           table.text(sample));
  }
  importer.report.formats.emplace(is_sheet ? "sample_sheet" : "sensor_log");
  (is_sheet ? attach_sample_sheet : attach_sensor_log)(file, companions, importer);
}

// Raw data comes before EcoTaxa's tables, whose labels then land on its objects.
enum Kind {
  kIfcb,
  kFlowCam,
  kStats,
  kEcoTaxa,
  kZooProcess,
  kZooScanScans,
  kZooScanSamples,
  kLog,
  kTable
};
constexpr SourceFormat kFormats[] = {{"ifcb", import_ifcb_bin},
                                     {"flowcam", import_flowcam_list},
                                     {"stats", import_particle_stats},
                                     {"ecotaxa", import_ecotaxa_table},
                                     {"zooprocess", import_zooprocess},
                                     {"sample_sheet", attach_zooscan_table, true},
                                     {"sample_sheet", attach_zooscan_table, true},
                                     {"sensor_log", attach_sensor_log, true},
                                     {"", attach_table, true}};

// The words of the first lines, as column_key writes them.
std::string first_words(const Path& file) {
  std::string head(1 << 14, '\0');
  std::ifstream stream(file, std::ios::binary);
  head.resize(stream.read(head.data(), std::ssize(head)).gcount());
  return '_' + column_key(head) + '_';
}

std::optional<Kind> kind_of_table(const Path& file, bool any_table) {
  const std::string name = to_lower(file.filename().string());
  if (name == "zooscan_scan_header_table.csv") return kZooScanScans;
  if (name == "zooscan_sample_header_table.csv") return kZooScanSamples;
  if (name.starts_with("ecotaxa") && extension_of(file) != ".csv") return kEcoTaxa;
  const std::string words = first_words(file);
  const auto has = [&](std::string_view word) {
    return words.find(fmt::format("_{}_", word)) != std::string::npos;
  };
  if (has("object_id")) return kEcoTaxa;
  if (name.ends_with("-stats.csv") || (has("equivalent_diameter") && has("timestamp")))
    return kStats;
  if (has("label") && has("area") && has("bx") && has("by")) return kZooProcess;
  return any_table ? std::optional(kTable) : std::nullopt;
}

std::optional<Kind> kind_of(const Path& file, bool any_table) {
  const std::string extension = extension_of(file);
  if (extension == ".adc" || extension == ".hdr" || extension == ".roi") {
    return parse_ifcb_name(file.stem()) ? std::optional(kIfcb) : std::nullopt;
  }
  if (extension == ".lst" && (any_table || first_words(file).find("_num_fields_") < 16))
    return kFlowCam;
  if (extension == ".pid" && first_words(file).starts_with("_pid_")) return kZooProcess;
  if (extension == ".cnv" || (any_table && is_vehicle_log(file))) return kLog;
  if ((extension == ".nc" || extension == ".h5") &&
      (any_table || to_lower(file.stem().string()).ends_with("stats")))
    return kStats;
  if (extension == ".csv" || extension == ".tsv" || extension == ".txt")
    return kind_of_table(file, any_table);
  return std::nullopt;
}

}  // namespace

std::vector<Source> recognise_sources(const std::vector<Path>& files, bool any_table) {
  std::vector<Source> sources;
  std::set<Path> bins;
  for (const Path& file : files) {
    const auto kind = kind_of(file, any_table);
    if (!kind || (kind == kIfcb && !bins.insert(Path(file).replace_extension()).second)) continue;
    sources.push_back({file, &kFormats[*kind]});
  }
  std::ranges::stable_sort(sources, {}, &Source::format);
  return sources;
}

}  // namespace fulmar
