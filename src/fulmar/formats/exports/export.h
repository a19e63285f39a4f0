#pragma once

// What every export shares: the options, the selected objects of one or more datasets, and an
// output that appears only when it is whole.

#include <list>

#include "fulmar/core/progress.h"
#include "fulmar/core/table.h"
#include "fulmar/store/survey.h"

namespace fulmar {

// What a publication must say and no dataset knows. What is left empty is marked in the output.
struct Credits {
  std::string title;
  std::string abstract;
  std::vector<std::string> creators;
  std::string license;
  std::string project;
  std::string platform;
  std::string handle;
  std::optional<double> position_error_m;
};

inline constexpr std::string_view kToComplete = "TO COMPLETE";

struct ExportOptions {
  SurveyOptions survey;
  std::string format;
  Path out;
  bool overwrite = false;
  bool images = true;
  bool flat_field = false;
  std::vector<std::string> by;
  std::string task = "auto";
  std::string mask_values = "instances";
  bool bundled_guesses = false;
  std::vector<std::string> looked_for;
  Credits credits;

  void declare(Settings& settings);
};

struct ExportedObject {
  const SelectedObject& record;
  const Sighting& sighting;
  const std::string& label;  // At the level asked for.
  const Dataset& dataset;
};

// An image file's bytes, and the extension that goes with them.
struct ImageFile {
  std::string bytes;
  std::string extension;
};

class Export {
 public:
  Export(const ExportOptions& options, Progress& progress);

  const ExportOptions& options;
  Progress& progress;
  Survey survey;

  // Where to write in place of `options.out`, or of another destination. Both appear on `publish`.
  [[nodiscard]] const Path& out() const { return outputs_.front().path(); }
  const Path& stage(const Path& destination);
  void publish();

  // A file beside the output that is removed afterwards.
  const Path& scratch(std::string_view name);

  void for_each_object(const std::function<void(const ExportedObject&)>& visit);

  // Every frame that passes the filters on sample, time and depth, with its time and place filled
  // in.
  void for_each_frame(
      const Dataset& dataset,
      const std::function<void(const SampleRecord&, const FrameRecord&)>& visit) const;

  // As PNG or JPEG: the stored file itself where that will do.
  [[nodiscard]] std::optional<ImageFile> crop_of(const ExportedObject& object,
                                                 bool needs_8_bits = false) const;

  // For the summary, in the order first counted.
  void count(std::string_view what, std::int64_t more = 1);
  [[nodiscard]] std::int64_t counted(std::string_view what) const;
  void forget_counts() { counts_.clear(); }
  [[nodiscard]] const auto& counts() const { return counts_; }

  // The credit, or else a mark that `publish` warns of.
  std::string credit(const std::string& given, std::string_view flag);
  [[nodiscard]] std::vector<std::string> creators();
  [[nodiscard]] std::string title() const;

  // The filters and the counting rule in words, for formats that describe themselves.
  [[nodiscard]] std::string method() const;

 private:
  std::list<StagedOutput> outputs_;
  std::list<StagedOutput> scratch_;
  std::vector<std::pair<std::string, std::int64_t>> counts_;
  std::set<std::string> credits_missing_;
};

// As in 2020-04-23 09:23:32.000000, which pandas and iFDO read.
[[nodiscard]] std::string spaced_time(UnixTime time);

void export_ecotaxa(Export& run);
void export_netcdf(Export& run);
void export_parquet(Export& run);
void export_stats(Export& run);
void export_folders(Export& run);
void export_annotations(Export& run);  // coco, yolo, voc, masks and deeplabcut.
void export_darwin_core(Export& run);
void export_ifdo(Export& run);

}  // namespace fulmar
