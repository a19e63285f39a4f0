#include "fulmar/store/mission_log.h"

namespace fulmar {

void add_event(Dataset& dataset, const MissionEvent& event) {
  dataset.execute("INSERT INTO events (time, kind, message) VALUES (?, ?, ?)", event.time,
                  event.kind, event.message);
}

void start_journal(Dataset& dataset, const JournalStart& start) {
  dataset.execute("INSERT INTO mission_journal (settings, state) VALUES (?, ?)", start.settings,
                  Blob{start.state});
}

void extend_journal(Dataset& dataset, std::string_view entries) {
  if (entries.empty()) return;
  dataset.execute("INSERT INTO mission_journal (entries) VALUES (?)", Blob{entries});
}

void read_journal(const Dataset& dataset, const std::function<void(const JournalStart&)>& on_start,
                  const std::function<void(std::string_view entries)>& on_entries) {
  for (Query query(dataset, "SELECT settings, state, entries FROM mission_journal ORDER BY id");
       query.next();) {
    JournalStart start;
    std::string entries;
    query.read(start.settings, start.state, entries);
    start.state.empty() ? on_entries(entries) : on_start(start);
  }
}

void save_checkpoint(Dataset& dataset, std::string_view state, bool follows_journal) {
  dataset.execute(
      "REPLACE INTO mission_state VALUES "
      "('loop', ?, CASE WHEN ? THEN (SELECT max(id) FROM mission_journal) END)",
      Blob{state}, follows_journal);
}

void save_pilot_state(Dataset& dataset, std::string_view state) {
  dataset.execute("REPLACE INTO mission_state VALUES ('pilot', ?, NULL)", Blob{state});
}

SavedMission read_saved_mission(const Dataset& dataset) {
  SavedMission saved;
  saved.pilot_state =
      dataset.value<std::string>("SELECT value FROM mission_state WHERE name = 'pilot'")
          .value_or("");
  std::optional<RowId> journal_id;
  if (Query query(dataset, "SELECT value, journal_id FROM mission_state WHERE name = 'loop'");
      query.next()) {
    query.read(saved.checkpoint, journal_id);
  }
  if (!journal_id) return saved;
  for (Query query(dataset, "SELECT entries FROM mission_journal WHERE id > ? ORDER BY id",
                   journal_id);
       query.next();) {
    saved.entries += query.get<std::string>();
  }
  saved.journal_settings = *dataset.value<std::string>(
      "SELECT settings FROM mission_journal WHERE settings IS NOT NULL ORDER BY id DESC LIMIT 1");
  return saved;
}

}  // namespace fulmar
