// The command line: a thin door onto the job catalogue.

#include <CLI/CLI.hpp>
#include <csignal>
#include <iostream>

#include "cli/completion.h"
#include "cli/terminal.h"
#include "fulmar/core/text.h"
#include "fulmar/core/version.h"
#include "fulmar/jobs/failed_check.h"
#include "fulmar/jobs/perform.h"

namespace fulmar {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;

TerminalProgress progress;

// The first signal asks the job to stop in good order. A second one ends the program.
void request_stop(int signal) {
  progress.cancel();
  std::signal(signal, SIG_DFL);
}

void add_flag(CLI::App& command, Setting& setting) {
  if (std::holds_alternative<bool*>(setting.variable)) {
    const bool on_by_default = setting.value_text() == "true";
    command.add_flag_function(
        fmt::format(fmt::runtime(on_by_default ? "--{0},!--no-{0}" : "--{0}"), setting.name),
        [&setting](std::int64_t count) { setting.assign(count > 0 ? "true" : "false"); },
        setting.description());
    return;
  }
  CLI::Option* option = command.add_option((setting.is_positional ? "" : "--") + setting.name,
                                           [&setting](const CLI::results_t& values) {
                                             for (const std::string& value : values)
                                               setting.assign(value);
                                             return true;
                                           },
                                           setting.description());
  option->required(setting.is_required)->type_name(setting.is_positional ? "" : "VALUE");
  if (setting.is_list()) {
    option->take_all();
    if (setting.is_positional) option->expected(1, -1)->allow_extra_args();
  }
}

CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& summary) {
  CLI::App* command = &app;
  for (const std::string_view part : split(name, ' ')) {
    const std::string word(part);
    CLI::App* child = command->get_subcommand_no_throw(word);
    if (command != &app) {
      const std::string& others = command->get_description();
      command->require_subcommand(1)->description(
          others.empty() ? word : fmt::format("{} | {}", others, word));
    }
    command = child != nullptr ? child : command->add_subcommand(word);
  }
  return *command->description(summary);
}

int run(int argc, char** argv) {
  CLI::App app("From plankton images to measured, classified organisms and honest concentrations.",
               "fulmar");
  app.set_version_flag("--version", fmt::format("fulmar {}", version()));
  app.add_flag_callback(
      "--completion",
      [] {
        std::cout << completion_script();
        throw CLI::Success();
      },
      "Print completion for bash or zsh: eval \"$(fulmar --completion)\"");
  app.require_subcommand(0, 1);
  bool json = false;
  std::vector<std::pair<CLI::App*, std::unique_ptr<Job>>> commands;
  for (const auto& [name, make_job] : job_catalogue()) {
    auto job = make_job();
    CLI::App& command = add_command(app, name, job->summary);
    for (Setting& setting : job->settings.all()) add_flag(command, setting);
    command.add_flag("--json", json, "Print one JSON object in place of CSV");
    commands.emplace_back(&command, std::move(job));
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongUsage;
  }
  for (const auto& [command, job] : commands) {
    if (!command->parsed()) continue;
    TerminalOutput output(json, progress);
    try {
      perform(*job, progress, output);
    } catch (const FailedCheck&) {
      output.finish();
      throw;
    }
    output.finish();
    return 0;
  }
  std::cerr << app.help();
  return kWrongUsage;
}

}  // namespace
}  // namespace fulmar

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  std::signal(SIGINT, fulmar::request_stop);
  std::signal(SIGTERM, fulmar::request_stop);
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then reads as a failed write.
  try {
    return fulmar::run(argc, argv);
  } catch (const std::exception& error) {
    fulmar::progress.note(fmt::format("error: {}", error.what()));
    const bool usage = dynamic_cast<const fulmar::UsageError*>(&error) != nullptr;
    return usage ? fulmar::kWrongUsage : fulmar::kFailed;
  }
}
