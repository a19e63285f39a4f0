#include "fulmar/jobs/onboard/service.h"

namespace fulmar {
namespace {

void onboard(OnboardOptions& options, JobContext& context) {
  if (!options.replay.empty()) return run_replay(options.replay, context);
  if (!options.config.empty()) context.settings.read_toml(options.config);
  options.require_paths();
  options.check ? run_check(options, context) : run_service(options, context);
}

const JobRegistration<OnboardOptions> kOnboard(
    "onboard", "Run the mission aboard, beside the vehicle's autopilot", onboard);

}  // namespace
}  // namespace fulmar
