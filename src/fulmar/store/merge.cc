#include "fulmar/store/merge.h"

#include <set>

#include "fulmar/core/error.h"
#include "fulmar/store/readings.h"
#include "fulmar/store/row_copier.h"
#include "fulmar/store/sample_names.h"

namespace fulmar {
namespace {

// An instrument's sample has a name of its own, but many folders are called "frames" or "crops".
bool is_same_sample(const SampleRecord& one, const SampleRecord& other) {
  if (!one.fingerprint.empty() && !other.fingerprint.empty()) {
    return one.fingerprint == other.fingerprint;
  }
  const bool by_folder = one.instrument == "crops" || one.instrument == kCameraInstrument;
  return one.instrument == other.instrument && (!by_folder || one.source == other.source);
}

class Merger {
 public:
  Merger(Dataset& target, const Path& source, Progress& progress)
      : target_(target), source_(source), progress_(progress), copier_(target, source) {}

  void run(const std::vector<SampleRecord>& samples) {
    Transaction transaction(target_);
    name_samples(samples);
    name_pictures();
    refuse_contradictions();
    take_newer_predictions();
    leave_out_clusters();
    copier_.copy(progress_);
    fill_gaps("samples",
              {"haul", "pixel_size_um", "path_length_mm", "volume_l", "subsample_fraction", "time",
               "depth_from_m", "depth_to_m", "latitude", "longitude"});
    fill_gaps("taxa", {"rank", "aphia_id", "extra"});
    take_parents();
    put_latest_labels_in_force();
    transaction.commit();
  }

 private:
  void name_samples(const std::vector<SampleRecord>& samples) {
    std::set<std::string> taken;
    for (const SampleRecord& sample : samples) taken.insert(sample.name);
    for (const SampleRecord& sample : samples) {
      const auto will_do = [&](const std::string& name) {
        const auto stored = find_sample(target_, name);
        return stored ? is_same_sample(*stored, sample)
                      : name == sample.name || taken.insert(name).second;
      };
      // A folder of frames is the same sample under any name.
      const auto known = target_.value<std::string>(
          "SELECT name FROM main.samples WHERE fingerprint = ? AND instrument = ?",
          sample.fingerprint, kCameraInstrument);
      const std::string name = known ? *known : numbered_name(sample.name, will_do);
      if (name != sample.name) rename_sample(sample, name);
    }
  }

  // Objects that are named after their sample follow it.
  void rename_sample(const SampleRecord& sample, const std::string& name) {
    progress_.note(fmt::format("{}: its sample {} is called {} in the merged dataset",
                               source_.string(), sample.name, name));
    copier_.rename("samples", sample.id, name);
    if (sample.instrument == "crops") return;
    for (Query query(target_,
                     "SELECT id, name FROM other.objects "
                     "WHERE sample_id = ? AND (frame_id NOT NULL OR instr(name, ?) = 1)",
                     sample.id, sample.name);
         query.next();) {
      const auto id = query.get<RowId>();
      const auto old = query.get<std::string>();
      copier_.rename("objects", id,
                     old.starts_with(sample.name) ? name + old.substr(sample.name.size())
                                                  : fmt::format("{}_{}", name, old));
    }
  }

  // A crop is named after its file, and with its digest if that name is taken.
  void name_pictures() {
    const std::string rival = fmt::format(R"(
        SELECT 1 FROM main.objects own, other.objects row
        WHERE row.id = ? AND own.name = ? AND (own.source IS NOT row.source OR own.sample_id != {}))",
                                          copier_.new_id("samples", "row.sample_id"));
    for (Query query(target_, R"(
           SELECT row.id, row.name, substr(extra ->> 'sha256', 1, 8) AS digest
           FROM other.objects row CROSS JOIN main.objects USING (name)
             CROSS JOIN other.object_details ON object_id = row.id WHERE digest NOT NULL)");
         query.next();) {
      const auto id = query.get<RowId>();
      const auto old = query.get<std::string>();
      const auto digest = query.get<std::string>();
      const std::string stem = old.ends_with(digest) ? old : fmt::format("{}_{}", old, digest);
      std::string name = old;
      for (int attempt = 1; target_.value<int>(rival, id, name); ++attempt) {
        name = attempt == 1 ? stem : fmt::format("{}_{}", stem, attempt);
      }
      if (name != old) copier_.rename("objects", id, name);
    }
  }

  // SQL for the rows that both have, as `own` in the target and `row` in the source.
  std::string pairs_of(const std::string& table) {
    return fmt::format(
        "{1} CROSS JOIN main.{0} own ON own.id = new CROSS JOIN other.{0} row ON row.id = old",
        table, copier_.shared_rows(table));
  }

  void refuse_if(const std::string& table, const std::string& condition, std::string_view fault) {
    if (const auto name = target_.value<std::string>(
            fmt::format("SELECT row.name FROM {} WHERE {}", pairs_of(table), condition))) {
      throw FileError(source_, "disagrees with an earlier dataset on {}: {}", *name, fault);
    }
  }

  void refuse_contradictions() {
    for (const char* field :
         {"pixel_size_um", "path_length_mm", "volume_l", "subsample_fraction", "status"}) {
      refuse_if("samples", fmt::format("own.{0} != row.{0}", field),
                fmt::format("the sample has another {}", field));
    }
    refuse_if("frames", "own.recipe != row.recipe",
              "the frame was processed with other settings, or its file has changed");
    refuse_if("objects", "own.sample_id != " + copier_.new_id("samples", "row.sample_id"),
              "the object belongs to another sample");
    refuse_if("taxa", "own.parent_id != " + copier_.new_id("taxa", "row.parent_id"),
              "the taxon has another parent; see `taxonomy set`");
    refuse_if("taxa", "own.merged_into IS NOT " + copier_.new_id("taxa", "row.merged_into"),
              "the taxon is merged into another in only one of them; see `taxonomy merge`");
    refuse_if("objects",
              fmt::format("(SELECT stratum_id FROM main.stratum_members WHERE object_id = new) != "
                          "(SELECT {} FROM other.stratum_members WHERE object_id = old)",
                          copier_.new_id("strata", "stratum_id")),
              "each has drawn a random sample of its own from the same objects");
    // Readings are looked up by time alone, so two vehicles' would be shuffled together.
    if (const auto quantity = target_.value<std::string>(R"(
          SELECT quantity FROM other.readings row WHERE NOT EXISTS (SELECT 1 FROM main.readings
              WHERE quantity = row.quantity AND time = row.time AND value = row.value)
            AND EXISTS (SELECT 1 FROM main.readings
              WHERE quantity = row.quantity AND time BETWEEN row.time - ?1 AND row.time)
            AND EXISTS (SELECT 1 FROM main.readings
              WHERE quantity = row.quantity AND time BETWEEN row.time AND row.time + ?1))",
                                                         GapLimits().depth_s)) {
      throw FileError(source_,
                      "has other readings of {} than an earlier dataset has for the same time; "
                      "keep two vehicles' datasets apart, and give both to `table` or `report`",
                      *quantity);
    }
  }

  // A prediction that is in force there has been made since, if a shard made it or it is new here.
  void take_newer_predictions() {
    target_.execute(fmt::format(R"(
        CREATE TABLE scratch.newer AS
        SELECT old, new, {} AS model FROM {} CROSS JOIN other.objects row ON row.id = old
        WHERE row.model_id IN (SELECT model_id FROM other.shards) OR model NOT NULL AND NOT EXISTS (
          SELECT 1 FROM main.predictions p WHERE object_id = new AND p.model_id = model))",
                                copier_.new_id("models", "row.model_id"),
                                copier_.shared_rows("objects")));
    target_.execute("UPDATE main.objects SET model_id = model FROM scratch.newer WHERE id = new");
    for (const char* table : {"embeddings", "tag_predictions"}) {
      target_.execute(
          fmt::format("DELETE FROM main.{0} WHERE object_id IN "
                      "(SELECT new FROM scratch.newer CROSS JOIN other.{0} ON object_id = old)",
                      table));
    }
  }

  // They place objects among the others of one dataset, and hold in no other.
  void leave_out_clusters() {
    for (const char* table : {"clusters", "cluster_members", "layout"})
      copier_.restrict(table, "false");
    if (target_.value<int>("SELECT 1 FROM other.clusters UNION ALL SELECT 1 FROM other.layout")) {
      progress_.note(
          fmt::format("{}: its clusters and map of crops are left out; `cluster` makes them again",
                      source_.string()));
    }
  }

  void fill_gap(const std::string& table, std::string_view field, const std::string& value) {
    target_.execute(fmt::format(
        "UPDATE main.{0} AS own SET {1} = {2} FROM {3} CROSS JOIN other.{0} row ON row.id = old "
        "WHERE own.id = new AND own.{1} IS NULL",
        table, field, value, copier_.shared_rows(table)));
  }

  void fill_gaps(const std::string& table, std::initializer_list<std::string_view> fields) {
    for (const std::string_view field : fields)
      fill_gap(table, field, fmt::format("row.{}", field));
  }

  void take_parents() {
    fill_gap("taxa", "parent_id", copier_.new_id("taxa", "row.parent_id"));
    if (const auto name = target_.value<std::string>(R"(
          WITH RECURSIVE rooted AS (SELECT id FROM main.taxa WHERE parent_id IS NULL
            UNION SELECT t.id FROM main.taxa t JOIN rooted r ON t.parent_id = r.id)
          SELECT name FROM main.taxa WHERE id NOT IN rooted)")) {
      throw FileError(source_, "its taxonomy and an earlier dataset's put {} below itself", *name);
    }
  }

  // The label in force is an object's last. Where two copies were labelled, that must be the
  // newest.
  void put_latest_labels_in_force() {
    target_.execute(fmt::format(R"(
        INSERT INTO main.labels (object_id, taxon_id, status, person, picked, time, inferred)
        SELECT object_id, taxon_id, status, person, picked, time, inferred
        FROM {} CROSS JOIN main.labels
          ON id = (SELECT id FROM main.labels WHERE object_id = new ORDER BY time DESC, id DESC)
        WHERE time > (SELECT time FROM main.labels WHERE object_id = new ORDER BY id DESC))",
                                copier_.shared_rows("objects")));
  }

  Dataset& target_;
  const Path& source_;
  Progress& progress_;
  RowCopier copier_;
};

}  // namespace

void merge_dataset(Dataset& target, const Path& source, Progress& progress) {
  const std::vector<SampleRecord> samples = read_samples(Dataset(source));
  Merger(target, source, progress).run(samples);
}

}  // namespace fulmar
