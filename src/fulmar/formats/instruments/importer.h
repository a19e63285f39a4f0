#pragma once

#include <functional>
#include <set>
#include <unordered_set>

#include "fulmar/formats/instruments/import_labels.h"
#include "fulmar/formats/instruments/import_options.h"
#include "fulmar/formats/instruments/problems.h"
#include "fulmar/formats/instruments/vignette.h"

namespace fulmar {

struct ImportReport {
  std::set<std::string> formats;
  std::set<RowId> samples;  // Added, changed or met again.
  std::int64_t objects = 0;
  std::int64_t objects_known = 0;
  std::int64_t crops = 0;
  std::int64_t labels = 0;
  std::int64_t predictions = 0;
  std::map<std::string, std::int64_t> further;  // Counts that only some formats have.
};

// One object as its source describes it.
struct ImportedObject {
  ObjectRecord record;  // With the instrument's own box and shape, if it gives them.
  std::string extra;
  std::optional<ImportedLabel> label;
  // Called on any thread. If it throws, `origin` and the cause are reported under `failure`.
  std::function<Vignette()> load;
  std::string origin;
  std::string failure = "missing_images";
  bool is_only_its_image = false;  // Without the image there is then no object.
};

// What the readers of all instruments write through. It measures crops in parallel, a batch at a
// time, and stores objects in the order that they came. The caller holds the transaction.
class Importer {
 public:
  Importer(Dataset& target, const ImportOptions& import_options, Progress& job_progress);

  // Reads one source. If that throws a FileError, nothing of the source stays.
  void all_or_nothing(const std::function<void()>& read);

  // Stores a new sample. If one of that name exists, only what it lacks is filled in.
  RowId add_sample(SampleRecord sample);
  void complete_sample(RowId id, const SampleRecord& described);

  struct Known {
    RowId id = 0;
    RowId sample_id = 0;
    bool is_from_this_source = false;  // The source being read has named it before.
  };
  [[nodiscard]] std::optional<Known> find(const std::string& name);

  // If `known` is given, the object only brings a newer label, or a crop that was missing.
  void add(ImportedObject object, const std::optional<Known>& known);
  void add(ImportedObject object);

  // Stores the objects that are waiting for their batch.
  void flush();

  Dataset& dataset;
  const ImportOptions& options;
  Progress& progress;
  Problems problems;
  LabelWriter labels;
  ImportReport report;

 private:
  struct Pending {
    ImportedObject object;
    std::optional<MeasuredVignette> measured;
    std::string error;
  };

  void store(Pending& pending);
  void count(const ImportedLabel& label);

  RowId last_old_object_ = 0;      // Before the source being read.
  std::unordered_set<RowId> met_;  // Among the objects that were there before.
  std::vector<Pending> pending_;
  std::unordered_set<std::string> pending_names_;
};

}  // namespace fulmar
