// Occurrences for OBIS, after Martin-Cabrera et al. 2022 (doi:10.25607/OBP-1742). One occurrence is
// one taxon in one event, either as validated by people or as predicted by a machine.

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "fulmar/ecology/corrected_biomass.h"
#include "fulmar/formats/exports/calendar_time.h"
#include "fulmar/formats/exports/darwin_core_tables.h"
#include "fulmar/formats/exports/eml.h"
#include "fulmar/formats/exports/scientific_names.h"
#include "fulmar/formats/exports/taxon_search.h"
#include "fulmar/store/crowded_frames.h"
#include "fulmar/store/survey_correction.h"

namespace fulmar {
namespace {

// A parameter and a unit from the NERC vocabularies P01 and P06.
struct Quantity {
  std::string_view name, code, unit, unit_code;
};

constexpr Quantity kVolume{"Sample volume", "VOLWBSMP", "m3", "MCUB"};
constexpr Quantity kInstrument{"Name of analysing instrument", "NMANINST", "not applicable",
                               "XXXX"};
constexpr Quantity kCount{"Count in the imaged sample", "OCOUNT01", "dimensionless", "UUUU"};
constexpr Quantity kAbundance{"Abundance", "SDBIOL01", "number per m3", "UPMM"};
constexpr Quantity kBiovolume{"Biovolume of ellipsoids", "CVOLUKNB", "mm3 per m3", "CMCM"};

constexpr const char* kCorrectedRemark =
    "The taxon's abundance and biovolume are corrected for classifier error by a random validated "
    "subsample; its count is not";

// What was seen of one taxon under one status in one event.
struct Found {
  std::set<std::string> labels;
  std::set<std::string> identifiers;  // People, or models.
  double biovolume_mm3 = 0;           // Weighted. NaN if an object has no size.
};

struct PerLitre {
  double objects = 0;
  double mm3 = 0;
};

// NaN without a size.
double ellipsoid_mm3(const SelectedObject& object) {
  const Shape shape = object.shape.value_or(Shape{.major_px = NAN});
  const double major_mm = object.to_um(shape.major_px).value_or(NAN) / 1000;
  const double minor_mm = object.to_um(shape.minor_px).value_or(NAN) / 1000;
  return std::numbers::pi / 6 * major_mm * minor_mm * minor_mm;
}

class Occurrences {
 public:
  explicit Occurrences(Export& run)
      : run_(run),
        tally_(bin_for_export(run, "")),
        by_label_(tally_.binning()),
        events_(describe_events(run.survey, tally_.binning())),
        names_(matched_names(run.survey)),
        found_(events_.size()),
        corrected_(events_.size()),
        search_(run, tally_.binning()),
        archive_(run) {
    if (names_.empty()) {
      names_ = plausible_names(run.survey);
      run.progress.warn(
          "no taxon has an AphiaID, which OBIS asks for, so labels are taken for taxa "
          "by their spelling; `fulmar taxonomy match` adds the ids");
    }
    for (const char* what : {"events", "occurrences", "absences", "objects"}) run.count(what, 0);
    run.for_each_object([this](const ExportedObject& object) { add(object); });
    correct();
  }

  void write() {
    std::vector<const Event*> written;
    for (std::size_t bin = 0; bin < events_.size(); ++bin) {
      if (!is_event(bin)) {
        if (!tally_.binning().bins[bin].parcels.empty()) run_.count("events_without_time_or_place");
        continue;
      }
      written.push_back(&events_[bin]);
      write_event(bin);
      write_occurrences(bin);
    }
    if (written.empty()) {
      throw Error(
          "OBIS needs a date and a position for each sample, and none has both; import a "
          "navigation log or a sample sheet");
    }
    if (taxa_written_.empty()) throw Error("there is no occurrence to publish: {}", why_none());
    if (run_.counted("bundled_guesses_left_out") > 0) {
      run_.progress.warn(
          "the bundled model's guesses are left out; --bundled-guesses publishes them");
    }
    if (!not_taxa_.empty()) {
      run_.progress.note(fmt::format("Not taxa, so not published: {}", fmt::join(not_taxa_, ", ")));
    }
    archive_.write(run_.out(), eml_for(run_, written, taxa_written_));
  }

 private:
  [[nodiscard]] double volume_mm3(const Sighting& sighting, const SelectedObject& object) const {
    return crowding_.of(sighting, object) * ellipsoid_mm3(object);
  }

  [[nodiscard]] bool is_event(std::size_t bin) const {
    const Event& event = events_[bin];
    return event.times && calendar_time(event.times->low) && event.centre.latitude;
  }

  [[nodiscard]] std::string why_none() const {
    if (run_.counted("bundled_guesses_left_out") > 0) {
      return "the labels are only the bundled model's guesses; validate some, or add "
             "--bundled-guesses";
    }
    if (not_taxa_.empty()) return "no selected object is validated or predicted";
    return fmt::format(
        "no label is a known taxon ({}); `fulmar taxonomy match` or `fulmar taxonomy "
        "set --aphia-id` makes it one",
        fmt::join(not_taxa_, ", "));
  }

  // The tally's labels are 2n + 1 for the nth taxon as predicted, and 2n + 2 as validated.
  void add(const ExportedObject& object) {
    const int bin = tally_.binning().bin_of[object.sighting.parcel];
    if (bin < 0 || !is_event(bin)) return;
    const SelectedObject& record = object.record;
    const auto name = names_.find(object.label);
    const bool is_guess = record.status == "predicted" && !search_.trusts(object);
    search_.add(bin, object, name == names_.end() ? nullptr : &name->second);
    if (is_guess) return run_.count("bundled_guesses_left_out");
    if (record.status != "validated" && record.status != "predicted") {
      return run_.count(record.status + "_left_out");
    }
    if (name == names_.end()) {
      not_taxa_.insert(object.label);
      return run_.count("objects_of_no_taxon");
    }
    const auto [number, is_new] = taxon_numbers_.emplace(name->second.key(), taxa_.size());
    if (is_new) taxa_.push_back(&name->second);
    Sighting sighting = object.sighting;
    sighting.label = 2 * number->second + (sighting.validated ? 2 : 1);
    tally_.add(sighting);
    Found& found = found_[bin][sighting.label];
    found.labels.insert(object.label);
    const std::string& who = sighting.validated ? record.person : search_.model_name(object);
    if (!who.empty()) found.identifiers.insert(who);
    found.biovolume_mm3 += sighting.weight * record.frame_weight * volume_mm3(sighting, record);
    run_.count("objects");
  }

  void measure(const Event& event, const std::string& occurrence, const Quantity& quantity,
               const Cell& value) {
    if (value.text().empty()) return;
    const auto address = [](std::string_view vocabulary, std::string_view code) {
      return fmt::format("http://vocab.nerc.ac.uk/collection/{}/current/{}/", vocabulary, code);
    };
    archive_.measurements.add({{"eventID", event.id},
                               {"occurrenceID", occurrence},
                               {"measurementType", quantity.name},
                               {"measurementTypeID", address("P01", quantity.code)},
                               {"measurementValue", value},
                               {"measurementUnit", quantity.unit},
                               {"measurementUnitID", address("P06", quantity.unit_code)}});
  }

  void write_event(std::size_t bin) {
    const Event& event = events_[bin];
    const std::string start = format_time(std::floor(event.times->low));
    const std::string end = format_time(std::floor(event.times->high));
    const double volume_m3 = tally_.binning().bins[bin].volume_l / 1000;
    const double uncertainty_m =
        std::ceil(event.radius_m + run_.options.credits.position_error_m.value_or(0) - 0.01);
    const Range depths = event.depths_m.value_or(Range{NAN, NAN});
    archive_.events.add(
        {{"eventID", event.id},
         {"eventDate", start == end ? start : start + '/' + end},
         {"decimalLatitude", event.centre.latitude},
         {"decimalLongitude", event.centre.longitude},
         {"geodeticDatum", "EPSG:4326"},
         {"coordinateUncertaintyInMeters", uncertainty_m > 0 ? Cell(uncertainty_m) : Cell()},
         {"minimumDepthInMeters", std::max(depths.low, 0.0)},
         {"maximumDepthInMeters", std::max(depths.high, 0.0)},
         {"sampleSizeValue", volume_m3 > 0 ? Cell(volume_m3) : Cell()},
         {"sampleSizeUnit", volume_m3 > 0 ? "cubic metre" : ""},
         {"samplingProtocol", run_.method()}});
    if (volume_m3 > 0) measure(event, "", kVolume, volume_m3);
    for (const std::string& name : event.instruments) measure(event, "", kInstrument, name);
    run_.count("events");
  }

  void write_occurrence(std::size_t bin, const ScientificName& name, bool validated,
                        const Found& found, const Concentration& result) {
    const Event& event = events_[bin];
    const std::string id =
        fmt::format("{}_{}_{}", event.id, name.key(), validated ? "validated" : "predicted");
    const std::string identifiers = fmt::format("{}", fmt::join(found.identifiers, " | "));
    DarwinCoreTable::Row row{
        {"eventID", event.id},
        {"occurrenceID", id},
        {"basisOfRecord", "MachineObservation"},
        {"occurrenceStatus", result.count > 0 ? "present" : "absent"},
        {"scientificName", name.name},
        {"scientificNameID", name.lsid()},
        {"taxonRank", name.rank},
        {"verbatimIdentification", fmt::format("{}", fmt::join(found.labels, " | "))},
        {"identificationVerificationStatus", validated ? "ValidatedByHuman" : "PredictedByMachine"},
        {"identifiedBy", validated ? identifiers : ""},
        {"identificationReferences", validated ? "" : identifiers},
        {"occurrenceRemarks", result.corrected_share > 0 ? kCorrectedRemark : ""}};
    for (const char* rank : {"kingdom", "phylum", "class", "order", "family", "genus"}) {
      row.emplace_back(rank,
                       name.classification.contains(rank) ? name.classification.at(rank) : "");
    }
    archive_.occurrences.add(row);
    measure(event, id, kCount, result.count);
    if (result.per_l) {
      measure(event, id, kAbundance, *result.per_l * 1000);
      measure(event, id, kBiovolume,
              found.biovolume_mm3 * 1000 / tally_.binning().bins[bin].weighted_volume_l);
    }
    taxa_written_.insert(name.name);
    run_.count(result.count > 0 ? "occurrences" : "absences");
  }

  void correct() {
    const SurveyCorrection correction(run_.survey);
    if (!correction.is_active()) return;
    correction.apply(by_label_);
    const Binning& binning = tally_.binning();
    CorrectedBiomass biovolume(correction.corrector(), binning, 1);
    correction.for_each_object(
        [&](const Sighting& sighting, const SelectedObject& object, const AuditedObject& audited) {
          const std::size_t labels = correction.corrector().possible_labels(audited).size();
          biovolume.add(audited, std::vector(labels, volume_mm3(sighting, object)));
        });
    const std::vector<std::string>& labels = run_.survey.labels();
    for (std::size_t bin = 0; bin < corrected_.size(); ++bin) {
      const std::vector<Concentration> numbers = by_label_.results(bin, labels.size());
      const std::vector<Biomass> volumes = biovolume.results(0, bin, labels.size());
      for (std::size_t label = 0; label < labels.size(); ++label) {
        const auto name = names_.find(labels[label]);
        if (numbers[label].corrected_share == 0 || name == names_.end()) continue;
        PerLitre& total = corrected_[bin][name->second.key()];
        total.objects += *numbers[label].per_l;
        if (numbers[label].per_l > 0) total.mm3 += volumes[label].per_l.value_or(NAN);
      }
    }
  }

  void write_occurrences(std::size_t bin) {
    std::vector<Concentration> results = tally_.results(bin, 2 * std::ssize(taxa_) + 1);
    // A taxon's two occurrences add up to its corrected abundance and biovolume.
    std::map<std::string, PerLitre>& corrected = corrected_[bin];
    for (int taxon = 0; !corrected.empty() && taxon < std::ssize(taxa_); ++taxon) {
      const PerLitre total = corrected[taxa_[taxon]->key()];
      Concentration& predicted = results[2 * taxon + 1];
      Concentration& validated = results[2 * taxon + 2];
      const auto share_out = [&](double whole, double& seen, double& rest) {
        seen = predicted.count == 0 ? whole : std::min(whole, seen);
        rest = whole - seen;
      };
      share_out(total.objects, *validated.per_l, *predicted.per_l);
      share_out(total.mm3 * tally_.binning().bins[bin].weighted_volume_l,
                found_[bin][2 * taxon + 2].biovolume_mm3, found_[bin][2 * taxon + 1].biovolume_mm3);
      predicted.corrected_share = validated.corrected_share = 1;
    }
    for (const auto& [label, found] : found_[bin]) {
      if (results[label].count == 0) continue;
      write_occurrence(bin, *taxa_[(label - 1) / 2], label % 2 == 0, found, results[label]);
    }
    Concentration none;
    if (results[kAllLabels].per_l) none.per_l = 0;
    for (const TaxonSearch::Absence& absence : search_.absences(bin, names_)) {
      // Not absent if the subsample suggests that it hides under other labels.
      if (corrected[absence.name->key()].objects * tally_.binning().bins[bin].volume_l >= 0.5)
        continue;
      write_occurrence(bin, *absence.name, absence.models.empty(), {.identifiers = absence.models},
                       none);
    }
  }

  Export& run_;
  ConcentrationTally tally_;
  ConcentrationTally by_label_;  // Empty but for what a random subsample makes of each label.
  std::vector<Event> events_;
  std::map<std::string, ScientificName> names_;
  std::vector<std::map<int, Found>> found_;  // By bin and the tally's label.
  // By bin and taxon. Empty unless a random subsample covers the event.
  std::vector<std::map<std::string, PerLitre>> corrected_;
  TaxonSearch search_;
  VolumeFactors crowding_{run_.survey};
  DarwinCoreArchive archive_;
  std::vector<const ScientificName*> taxa_;
  std::map<std::string, int> taxon_numbers_;
  std::set<std::string> not_taxa_;
  std::set<std::string> taxa_written_;
};

}  // namespace

void export_darwin_core(Export& run) { Occurrences(run).write(); }

}  // namespace fulmar
