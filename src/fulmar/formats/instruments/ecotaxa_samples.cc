#include "fulmar/formats/instruments/ecotaxa_samples.h"

#include <algorithm>

#include "fulmar/core/text.h"
#include "fulmar/formats/instruments/amounts.h"
#include "fulmar/formats/table/quantities.h"
#include "fulmar/store/sample_names.h"
#include "fulmar/store/selection.h"

namespace fulmar {
namespace {

constexpr double kSameHaulS = 2 * 86400;

// The columns that can give the pixel size, with their unit in micrometres.
constexpr std::pair<const char*, double> kPixelColumns[] = {
    {"process_pixel_size_um", 1},
    {"process_particle_pixel_size_mm", 1000},
    {"process_particle_pixel_size_um", 1},
    {"process_particle_pixel_size__m", 1},
    {"process_pixel_um", 1},
    {"process_pixel", 1},
    {"acq_pixel", 1},
    {"process_pixel_size", 1}};

std::string stand_in_name(const Path& file) {
  std::string name = file.stem();
  if (to_lower(name).starts_with("ecotaxa")) name.erase(0, std::string_view("ecotaxa_").size());
  if (!name.empty() && name != "export") return name;
  return std::filesystem::absolute(file).lexically_normal().parent_path().filename();
}

std::optional<double> seconds_of_day(const TableReader& table, Column clock, Problems& problems) {
  std::string written(table.text(clock));
  if (is_missing(written)) return 0;
  const std::size_t digits = std::min(written.size(), written.find_first_of(".,"));
  if (written.find(':') == std::string::npos) {
    if (digits == 5) {
      problems.add("five_digit_times",
                   table.error("the time {0} is read as 0{0}; EcoTaxa would read {0}0", written));
    }
    written = digits <= 4 ? fmt::format("{:0>4}", written.substr(0, digits))
                          : std::string(digits == 5 ? "0" : "") + written;
  }
  try {
    return parse_time("1970-01-01 " + written);
  } catch (const Error&) {
    problems.add("bad_values", table.error("\"{:.60}\" is not a time of day", table.text(clock)));
    return std::nullopt;
  }
}

// Whether a PlanktoScope run looked at other sizes than the runs in a haul, and so adds to them.
bool adds_a_size_range(const Dataset& dataset, const SampleRecord& sample) {
  return dataset
             .value<int>(R"(
      SELECT min(coalesce(?2 ->> 'acq_minimum_mesh' + 0 >= extra ->> 'acq_maximum_mesh' + 0 OR
                          ?2 ->> 'acq_maximum_mesh' + 0 <= extra ->> 'acq_minimum_mesh' + 0, 0))
      FROM samples WHERE name = ?1 OR haul = ?1)",
                         sample.name, sample.extra)
             .value_or(0) != 0;
}

}  // namespace

std::optional<UnixTime> ecotaxa_time(const TableReader& table, Column date, Column clock,
                                     Problems& problems) {
  const auto midnight = table.time(date);
  if (!midnight) return std::nullopt;
  const auto seconds = seconds_of_day(table, clock, problems);
  return seconds ? std::optional(*midnight + *seconds) : std::nullopt;
}

EcoTaxaSamples::EcoTaxaSamples(const TableReader& table, Importer& importer)
    : table_(table),
      importer_(importer),
      stand_in_name_(stand_in_name(importer.problems.shown(table.file().string()))),
      sample_id_(table.find({"sample_id"})),
      acq_id_(table.find({"acq_id"})),
      date_(table.find({"object_date"})),
      time_(table.find({"object_time"})),
      latitude_(table.find({"object_lat", "sample_lat"})),
      longitude_(table.find({"object_lon", "sample_long"})),
      depth_from_(table.find({"object_depth_min"})),
      depth_to_(table.find({"object_depth_max"})),
      software_(table.find({"process_software"})) {
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    const std::string key = column_key(table.names()[column]);
    if (!key.starts_with("sample_") && !key.starts_with("acq_") && !key.starts_with("process_"))
      continue;
    shared_.emplace_back(column, key);
    settings_.emplace(key, column);
  }
  identifying_ = {sample_id_, acq_id_, settings_["acq_sub_part"], settings_["sample_tot_vol"]};
  for (const auto& [name, unit_um] : kPixelColumns)
    identifying_.push_back(settings_[column_key(name)]);
}

bool EcoTaxaSamples::is_shared(std::size_t column) const {
  return std::ranges::any_of(shared_, [&](const auto& shared) { return shared.first == column; });
}

std::string_view EcoTaxaSamples::haul() const {
  if (is_named()) return table_.text(sample_id_);
  return table_.text(acq_id_).empty() ? stand_in_name_ : table_.text(acq_id_);
}

EcoTaxaSamples::Acquisition& EcoTaxaSamples::acquisition() {
  if (line_ == table_.line()) return *current_;
  line_ = table_.line();
  std::string key;
  for (const Column column : identifying_) key.append(table_.text(column)).push_back('\n');
  auto found = acquisitions_.find(key);
  if (found == acquisitions_.end()) found = acquisitions_.emplace(key, describe()).first;
  return *(current_ = &found->second);
}

SampleRecord EcoTaxaSamples::whereabouts() {
  SampleRecord where{.time = ecotaxa_time(table_, date_, time_, importer_.problems)};
  try {
    where.depth_from_m = table_.number(depth_from_);
    where.depth_to_m = table_.number(depth_to_);
    const auto latitude = latitude_in(table_, latitude_);
    where.longitude = longitude_in(table_, longitude_);
    where.latitude = latitude;
  } catch (const FileError& error) {
    importer_.problems.add("bad_values", error);
  }
  for (auto* depth : {&where.depth_from_m, &where.depth_to_m}) {
    if (*depth > 0) *depth = known_amount(*depth);
  }
  if (!where.depth_from_m) where.depth_from_m = where.depth_to_m;
  if (!where.depth_to_m) where.depth_to_m = where.depth_from_m;
  if (where.depth_from_m > where.depth_to_m) std::swap(where.depth_from_m, where.depth_to_m);
  return where;
}

std::optional<double> EcoTaxaSamples::pixel_size_um(bool is_uvp) const {
  for (const auto& [name, unit_um] : kPixelColumns) {
    const auto size = known_amount(table_.number_if_any(settings_.at(column_key(name))));
    // The UVP5 writes millimetres where the UVP6 writes micrometres.
    if (size) return *size * (is_uvp && *size < 1 ? 1000 : unit_um);
  }
  return std::nullopt;
}

EcoTaxaSamples::Acquisition EcoTaxaSamples::describe() {
  const auto text = [&](const char* name) { return table_.text(settings_[name]); };
  const auto amount = [&](const char* name) {
    return known_amount(table_.number_if_any(settings_[name]));
  };
  Acquisition result{whereabouts()};
  SampleRecord& sample = result.sample;
  sample.name = haul();
  sample.source = table_.file();
  sample.instrument =
      is_missing(text("acq_instrument")) ? "ecotaxa" : to_lower(text("acq_instrument"));
  sample.status =
      status_by_words(fmt::format("{} {} {}", haul(), text("sample_type"), text("acq_id")));
  sample.pixel_size_um =
      pixel_size_um(sample.instrument.starts_with("uvp") || settings_["acq_volimage"]);
  JsonFields fields;
  for (const auto& [column, key] : shared_) {
    fields.add(key, table_, column);
    result.cells.emplace_back(table_.text(column));
  }
  sample.extra = fields.json();

  // Our own export has folded all the steps into the volume and the split.
  Amounts amounts{.imaged_ml = is_our_export() ? std::nullopt : amount("acq_imaged_volume")};
  if (amounts.imaged_ml) {
    amounts.water_l = amount("sample_total_volume");
    amounts.concentrate_ml = amount("sample_concentrated_sample_volume");
    if (amount("sample_dilution_factor").value_or(1) != 1) {
      amounts.dilution.reset();
      importer_.problems.add("bad_volumes",
                             table_.error("people write sample_dilution_factor both ways round; "
                                          "give the dilution in a sample sheet"));
    } else if (!amounts.water_l || !amounts.concentrate_ml) {
      importer_.progress.note(
          fmt::format("{}: concentrations are per volume imaged, as the volumes filtered and kept "
                      "are not both given",
                      haul()));
    }
  } else {
    if (const auto volume_m3 = amount("sample_tot_vol")) amounts.water_l = *volume_m3 * 1000;
    amounts.split = amount("acq_sub_part");
  }
  set_amounts(sample, amounts);
  sample.fingerprint = sha256(fmt::format("{}\n{}\n{}\n{}\n{}", haul(), table_.text(acq_id_),
                                          amounts.split.value_or(0), amounts.water_l.value_or(0),
                                          sample.pixel_size_um.value_or(0)));

  const std::string applied = to_lower(text("process_pixel_applied"));
  if (!is_missing(applied) && applied != "false" && applied != "0" && sample.pixel_size_um) {
    result.optics.unit_px = 1 / *sample.pixel_size_um;
  }
  for (const char* name : {"planktoscope", "ifcb", "flowcam"}) {
    result.optics.is_micrograph |= sample.instrument.find(name) != std::string::npos;
  }
  result.optics.scale = amount("process_scale").value_or(1);
  for (const char* name : {"process_upper", "process_particle_threshold"}) {
    if (amount(name) && amount(name) < 255) result.optics.threshold = *amount(name);
  }
  return result;
}

void EcoTaxaSamples::store(SampleRecord& sample) {
  Dataset& dataset = importer_.dataset;
  if (const auto name = dataset.value<std::string>(
          "SELECT name FROM samples WHERE fingerprint = ? AND coalesce(abs(time - ?), 0) < ?",
          sample.fingerprint, sample.time, kSameHaulS)) {
    sample = *find_sample(dataset, *name);
    return;
  }
  const std::string haul = sample.name;
  if (dataset.value<int>("SELECT 1 FROM samples WHERE name = ?1 OR haul = ?1", haul)) {
    // Runs of a flow instrument image different water, so they are not added up but pooled.
    // Nor is a sample of another day a fraction, whatever it is called.
    const bool is_same_day = dataset
                                 .value<int>(
                                     "SELECT 1 FROM samples WHERE (name = ?1 OR haul = ?1) AND "
                                     "coalesce(abs(time - ?2), 0) < ?3",
                                     haul, sample.time, kSameHaulS)
                                 .has_value();
    if (is_same_day && (!amounts_of(sample).imaged_ml || adds_a_size_range(dataset, sample))) {
      sample.haul = haul;
      dataset.execute("UPDATE samples SET haul = name WHERE name = ? AND haul IS NULL", haul);
    }
    sample.name = free_sample_name(dataset, fmt::format("{}/{}", haul, table_.text(acq_id_)));
  }
  sample.id = importer_.add_sample(sample);
}

void EcoTaxaSamples::place(ObjectRecord& object, JsonFields& fields) {
  Acquisition& acquired = acquisition();
  SampleRecord& sample = acquired.sample;
  if (sample.id == 0) store(sample);
  object.sample_id = sample.id;
  for (std::size_t index = 0; index < shared_.size(); ++index) {
    const auto& [column, key] = shared_[index];
    if (table_.text(column) != acquired.cells[index]) fields.add(key, table_, column);
  }
  const SampleRecord own = whereabouts();
  if (own.time != sample.time) object.where.time = own.time;
  if (own.latitude != sample.latitude || own.longitude != sample.longitude) {
    object.where.latitude = own.latitude;
    object.where.longitude = own.longitude;
  }
  if (!own.depth_from_m || (!acquired.depths_vary && own.depth_from_m == sample.depth_from_m &&
                            own.depth_to_m == sample.depth_to_m)) {
    return;
  }
  // In a profile each object has a depth of its own, and the sample's range grows to hold them all.
  object.where.depth_m = whereabouts_of(own).depth_m;
  if (!std::exchange(acquired.depths_vary, true)) {
    importer_.flush();
    importer_.dataset.execute(
        "UPDATE objects SET depth_m = ? WHERE sample_id = ? AND depth_m IS NULL",
        whereabouts_of(sample).depth_m, sample.id);
  }
  if (sample.depth_from_m && own.depth_from_m >= sample.depth_from_m &&
      own.depth_to_m <= sample.depth_to_m)
    return;
  sample.depth_from_m = std::min(*own.depth_from_m, sample.depth_from_m.value_or(INFINITY));
  sample.depth_to_m = std::max(own.depth_to_m, sample.depth_to_m);
  importer_.dataset.execute("UPDATE samples SET depth_from_m = ?, depth_to_m = ? WHERE id = ?",
                            sample.depth_from_m, sample.depth_to_m, sample.id);
}

void EcoTaxaSamples::complete(RowId sample_id) {
  Acquisition& acquired = acquisition();
  if (!acquired.completed.insert(sample_id).second) return;
  importer_.complete_sample(sample_id, acquired.sample);
  // Further objects of the acquisition belong where these are.
  if (acquired.sample.id != 0) return;
  acquired.sample = *find_sample(
      importer_.dataset,
      *importer_.dataset.value<std::string>("SELECT name FROM samples WHERE id = ?", sample_id));
}

}  // namespace fulmar
