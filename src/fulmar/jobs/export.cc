// `export`: one or more datasets in another tool's format.

#include "fulmar/formats/exports/export.h"

#include "fulmar/jobs/job.h"

namespace fulmar {
namespace {

void run_export(ExportOptions& options, JobContext& context) {
  const std::map<std::string, void (*)(Export&)> writers{
      {"ecotaxa", export_ecotaxa}, {"netcdf", export_netcdf},   {"parquet", export_parquet},
      {"stats", export_stats},     {"folders", export_folders}, {"dwca", export_darwin_core},
      {"ifdo", export_ifdo}};
  const bool has_concentrations = options.format == "netcdf" || options.format == "dwca";
  if (!options.by.empty() && !has_concentrations) {
    throw UsageError("--by is for the formats netcdf and dwca");
  }
  options.survey.filters_each_object = !has_concentrations;
  Export run(options, context.progress);
  writers.contains(options.format) ? writers.at(options.format)(run) : export_annotations(run);
  run.publish();
  if (run.counted("objects") == 0) context.progress.warn("no object was selected");
  context.output.fact("out", options.out.string());
  for (const auto& [what, count] : run.counts()) context.output.fact(what, count);
}

const JobRegistration<ExportOptions> registration(
    "export", "Write datasets for EcoTaxa, OBIS, PySilCam, other trainers and archives",
    run_export);

}  // namespace
}  // namespace fulmar
