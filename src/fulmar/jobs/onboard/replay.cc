#include "fulmar/jobs/failed_check.h"
#include "fulmar/jobs/onboard/journal.h"
#include "fulmar/jobs/onboard/service.h"

namespace fulmar {

void run_replay(const Path& file, JobContext& context) {
  const Dataset dataset(file);
  std::optional<MissionLoop> loop;
  std::int64_t starts = 0;
  std::int64_t decisions = 0;
  std::int64_t differences = 0;
  const auto on_start = [&](const JournalStart& start) {
    loop.emplace(mission_from_json(start.settings)).restore(start.state);
    if (++starts > 1) return;
    context.output.columns({"time", "latitude", "longitude", "depth_m", "speed_m_s", "same"});
  };
  const auto on_decision = [&](const ReplayedDecision& decision) {
    ++decisions;
    differences += decision.is_same() ? 0 : 1;
    std::vector<Cell> cells(5);
    if (const auto& made = decision.replayed) {
      cells = {
          {}, made->position.latitude, made->position.longitude, made->depth_m, made->speed_m_s};
    }
    cells[0] = format_time(decision.time);
    cells.emplace_back(decision.is_same());
    context.output.row(cells);
  };
  read_journal(dataset, on_start, [&](std::string_view entries) {
    if (!loop) throw FileError(file, "its journal has lost its beginning");
    replay_journal(entries, *loop, on_decision);
  });
  if (!loop) throw FileError(file, "holds no mission; only `onboard` records one");
  context.output.fact("decisions", decisions);
  context.output.fact("differences", differences);
  context.output.fact("gaps", starts - 1);
  context.output.fact("volume_l", loop->status().volume_l);
  if (differences > 0) {
    throw FailedCheck("{} of {} decisions differ. Was it recorded on another kind of processor?",
                      differences, decisions);
  }
}

}  // namespace fulmar
