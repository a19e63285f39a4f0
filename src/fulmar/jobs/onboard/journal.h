#pragma once

#include <functional>

#include "fulmar/mission/mission_loop.h"
#include "fulmar/vehicle/bytes.h"

namespace fulmar {

// The mission loop, with a journal of every call that changed it and of every decision it made.
class JournaledLoop {
 public:
  explicit JournaledLoop(MissionLoop loop) : loop_(std::move(loop)) {}

  void add(const Reading& reading);
  void command(const OperatorCommand& command);
  [[nodiscard]] std::optional<SteeringReference> steer(UnixTime time);

  [[nodiscard]] const MissionLoop& loop() const { return loop_; }
  // The entries since the last call.
  [[nodiscard]] std::string take_journal() { return std::exchange(journal_.bytes, {}); }

 private:
  MissionLoop loop_;
  ByteWriter journal_;
};

struct ReplayedDecision {
  UnixTime time = 0;
  std::optional<SteeringReference> recorded;
  std::optional<SteeringReference> replayed;

  [[nodiscard]] bool is_same() const;  // Bit for bit.
};

// Makes the journal's calls again. Throws Error for a damaged journal.
void replay_journal(std::string_view journal, MissionLoop& loop,
                    const std::function<void(const ReplayedDecision&)>& on_decision = {});

}  // namespace fulmar
