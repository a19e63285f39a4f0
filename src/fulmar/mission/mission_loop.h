#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "fulmar/mission/messages.h"
#include "fulmar/mission/mission_options.h"

namespace fulmar {

class Mission;
class Observer;
struct Hotspot;

// The one mission loop: readings in, references out. The simulator, a replayed log and the real
// vehicle all drive it. It has no clock, socket or thread, and its planning is bounded by
// iterations, so the same calls in the same order give the same references, bit for bit.
//
//   MissionLoop loop(options);
//   for (;;) {
//     loop.add(reading);  // Whatever has arrived.
//     if (auto reference = loop.steer(time)) send(*reference);  // About once a second.
//   }
class MissionLoop {
 public:
  // Throws UsageError for options that make no safe mission, such as a polygon that crosses itself.
  explicit MissionLoop(const MissionOptions& options);
  MissionLoop(MissionLoop&&) noexcept;
  MissionLoop& operator=(MissionLoop&&) noexcept;
  ~MissionLoop();

  // Takes microseconds. A reading that is not finite, or that cannot be placed, is dropped.
  void add(const Reading& reading);

  // Throws Error with the cause, and changes nothing, if the command would break a limit.
  void command(const OperatorCommand& command);

  // Updates the map and replans when that is due. The mission's hours count from the first call
  // that gives a reference. Empty without navigation from the last ten seconds, or without a safe
  // way, as from a start outside the area: `status().problem` then says why.
  [[nodiscard]] std::optional<SteeringReference> steer(UnixTime time);

  [[nodiscard]] MissionStatus status() const;

  // The whole state, map included. A loop with the same classes and area goes on from it bit for
  // bit. `restore` throws Error, and changes nothing, if the bytes are damaged or of another
  // mission.
  [[nodiscard]] std::string save() const;
  void restore(std::string_view saved);

  // The map and the currents. Its plane is not that of any simulated ocean.
  [[nodiscard]] const Observer& observer() const;
  [[nodiscard]] Observer& observer();

  // For the simulator's oracle alone: plans with these hotspots in place of the map's.
  void consult(std::function<std::vector<Hotspot>()> oracle);

 private:
  std::unique_ptr<Mission> mission_;
};

}  // namespace fulmar
