#pragma once

#include "fulmar/formats/instruments/importer.h"
#include "fulmar/formats/instruments/json_fields.h"

namespace fulmar {

// EcoTaxa repeats the fields of sample, acquisition and process on every row. Each acquisition has
// its own calibration and split, so it becomes one of our samples, and the acquisitions of one
// EcoTaxa sample are the fractions of a haul.
class EcoTaxaSamples {
 public:
  EcoTaxaSamples(const TableReader& table, Importer& importer);

  // The row's sample_id, or what stands in for it.
  [[nodiscard]] std::string_view haul() const;
  [[nodiscard]] bool is_named() const { return !table_.text(sample_id_).empty(); }

  [[nodiscard]] bool is_our_export() const { return table_.text(software_).starts_with("fulmar"); }

  // How the row's acquisition was measured.
  struct Optics {
    double unit_px = 1;  // The unit of length of the object_ columns.
    double scale = 1;
    std::optional<int> threshold;
    bool is_micrograph = false;
  };
  [[nodiscard]] const Optics& optics() { return acquisition().optics; }

  // Gives a new object its sample, and the time, place and fields in which it differs from that.
  void place(ObjectRecord& object, JsonFields& fields);

  // For an object that the dataset has already: fills in what its sample lacks.
  void complete(RowId sample_id);

  [[nodiscard]] bool is_shared(std::size_t column) const;

 private:
  struct Acquisition {
    SampleRecord sample;  // Stored when it gets its first object.
    Optics optics;
    std::vector<std::string> cells;  // Of the shared columns, on its first row.
    bool depths_vary = false;
    std::set<RowId> completed;
  };

  Acquisition& acquisition();
  [[nodiscard]] Acquisition describe();
  [[nodiscard]] std::optional<double> pixel_size_um(bool is_uvp) const;
  void store(SampleRecord& sample);

  [[nodiscard]] SampleRecord whereabouts();

  const TableReader& table_;
  Importer& importer_;
  std::string stand_in_name_;
  Column sample_id_, acq_id_, date_, time_, latitude_, longitude_, depth_from_, depth_to_,
      software_;
  std::vector<Column> identifying_;
  std::vector<std::pair<std::size_t, JsonKey>> shared_;
  std::map<std::string, Column> settings_;
  std::map<std::string, Acquisition> acquisitions_;
  std::size_t line_ = 0;
  Acquisition* current_ = nullptr;
};

// A date with the time of day as EcoTaxa reads it: 420 is 04:20:00. Five digits are taken to have
// lost their leading zero in a spreadsheet, which is reported.
[[nodiscard]] std::optional<UnixTime> ecotaxa_time(const TableReader& table, Column date,
                                                   Column clock, Problems& problems);

}  // namespace fulmar
