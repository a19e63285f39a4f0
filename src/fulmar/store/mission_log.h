#pragma once

// What `onboard` keeps so that a mission can be resumed and replayed. Wrap writes in a Transaction.

#include <functional>

#include "fulmar/core/time.h"
#include "fulmar/store/dataset.h"

namespace fulmar {

struct MissionEvent {
  UnixTime time = 0;
  std::string kind;
  std::string message;
};

void add_event(Dataset& dataset, const MissionEvent& event);

// Settings and the loop's state, from which the entries after it can be replayed.
struct JournalStart {
  std::string settings;
  std::string state;
};

void start_journal(Dataset& dataset, const JournalStart& start);
void extend_journal(Dataset& dataset, std::string_view entries);
void read_journal(const Dataset& dataset, const std::function<void(const JournalStart&)>& on_start,
                  const std::function<void(std::string_view entries)>& on_entries);

// The loop's state now, in place of the one before. It `follows_journal` if replaying the whole
// journal would lead to it.
void save_checkpoint(Dataset& dataset, std::string_view state, bool follows_journal);
// All else that a restart needs.
void save_pilot_state(Dataset& dataset, std::string_view state);

// Empty strings for a mission that has not begun.
struct SavedMission {
  std::string pilot_state;
  std::string checkpoint;
  std::string entries;           // Since the checkpoint.
  std::string journal_settings;  // Empty unless the journal leads up to here.
};

[[nodiscard]] SavedMission read_saved_mission(const Dataset& dataset);

}  // namespace fulmar
