#include "fulmar/jobs/job.h"

namespace fulmar {

std::map<std::string, std::function<std::unique_ptr<Job>()>>& job_catalogue() {
  static std::map<std::string, std::function<std::unique_ptr<Job>()>> catalogue;
  return catalogue;
}

void run_job(const std::string& command,
             const std::vector<std::pair<std::string, std::string>>& settings, Progress& progress,
             JobOutput& output) {
  const auto job = job_catalogue().at(command)();
  for (const auto& [name, value] : settings) job->settings.at(name).assign(value);
  job->run(progress, output);
}

}  // namespace fulmar
