#include "fulmar/jobs/process/stored_slides.h"

#include <set>

#include "fulmar/formats/instruments/amounts.h"
#include "fulmar/formats/instruments/json_fields.h"

namespace fulmar {

void refuse_other_preset(const Dataset& dataset, const FrameSource& source,
                         const AnalysisOptions& analysis) {
  const auto other = dataset.value<std::string>(
      "SELECT iif(instrument = ?3, 'frames', instrument) AS preset "
      "FROM frames f JOIN samples s ON f.sample_id = s.id WHERE f.name = ?4 AND source = ?1 "
      "AND instrument IN (?3, 'micrograph', 'colonies') AND preset != ?2",
      source.origin.native(), analysis.still.preset, kCameraInstrument,
      source.list.frames().front().name());
  if (!other) return;
  throw FileError(dataset.file(),
                  "already has these images, processed with --preset {}; give another --out, or "
                  "they would count twice",
                  *other);
}

void save_slide(Dataset& dataset, const FrameSource& slide, SampleRecord& sample) {
  const StillFacts& facts = slide.facts;
  sample.pixel_size_um = facts.pixel_size_um;
  sample.path_length_mm = facts.depth_mm;
  JsonFields fields;
  fields.add_text("group", slide.group);
  fields.add_text("slide", facts.slide);
  if (facts.magnification) fields.add("magnification", *facts.magnification);
  if (facts.volume_ml) fields.add("image_volume_ml", *facts.volume_ml);
  merge_fields(sample, R"({"magnification":null,"image_volume_ml":null})");
  merge_fields(sample, fields.json());
  set_amounts(sample, {.dilution = facts.dilution});
  save_sample(dataset, sample);

  std::set<RowId> former_samples;
  for (const ListedFrame& frame : slide.list.frames()) {
    const auto moved = dataset.value<RowId>(
        "SELECT f.id FROM samples s JOIN frames f ON f.sample_id = s.id AND f.name = ? "
        "WHERE s.source = ? AND s.instrument IN ('micrograph', 'colonies') AND s.id != ?",
        frame.name(), sample.source, sample.id);
    if (!moved) continue;
    former_samples.insert(
        *dataset.value<RowId>("SELECT sample_id FROM frames WHERE id = ?", *moved));
    dataset.execute("UPDATE frames SET sample_id = ? WHERE id = ?", sample.id, *moved);
    dataset.execute("UPDATE objects SET sample_id = ? WHERE frame_id = ?", sample.id, *moved);
  }
  for (const RowId former : former_samples) {
    dataset.execute(
        "DELETE FROM samples WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM frames WHERE sample_id = "
        "?1)",
        former);
  }
}

void set_given_volumes(Dataset& dataset, const FrameSource& slide, const SampleRecord& sample) {
  if (!slide.facts.volume_ml && sample.instrument != "colonies") return;
  Transaction transaction(dataset);
  dataset.execute(
      "UPDATE frames SET volume_l = ? / 1000.0 * (extra ->> 'share_in_view') WHERE sample_id = ?",
      slide.facts.volume_ml, sample.id);
  transaction.commit();
}

}  // namespace fulmar
