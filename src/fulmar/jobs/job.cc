#include "fulmar/jobs/job.h"

#include "fulmar/core/staged_names.h"
#include "fulmar/core/typed_settings.h"
#include "fulmar/jobs/perform.h"
#include "fulmar/store/taking_turns.h"

namespace fulmar {

std::map<std::string, std::function<std::unique_ptr<Job>()>>& job_catalogue() {
  static std::map<std::string, std::function<std::unique_ptr<Job>()>> catalogue;
  return catalogue;
}

void perform(Job& job, Progress& progress, JobOutput& output) {
  const PatientTurns patience(progress);
  try {
    job.run(progress, output);
  } catch (const std::filesystem::filesystem_error& error) {
    if (error.path1().empty()) throw;
    throw FileError(with_final_names(error.path1()), "{}", error.code().message());
  } catch (const std::bad_alloc&) {
    throw Error("there is not enough memory for this input");
  } catch (const Error& error) {
    const std::string message = with_final_names(error.what());
    if (message == error.what()) throw;
    const std::size_t colon = message.find(": ");
    if (dynamic_cast<const FileError*>(&error) == nullptr) throw Error("{}", message);
    throw FileError(message.substr(0, colon), "{}", message.substr(colon + 2));
  }
}

void run_job(const std::string& command,
             const std::vector<std::pair<std::string, std::string>>& settings, Progress& progress,
             JobOutput& output) {
  if (!job_catalogue().contains(command)) throw UsageError("there is no command \"{}\"", command);
  const auto job = job_catalogue().at(command)();
  assign_all(job->settings, settings);
  perform(*job, progress, output);
}

}  // namespace fulmar
