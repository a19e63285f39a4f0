#pragma once

#include <functional>
#include <map>

#include "fulmar/vehicle/bytes.h"
#include "fulmar/vehicle/shore_messages.h"

namespace fulmar::shore {

// The vehicle's memory of commands, which makes a link that loses, repeats and reorders safe.
//
// Every order sets a state and none adds to one. Orders that set the same state form a topic: the
// weights, the balance, the area, the destination (go to, home) and control (start, stop). Within a
// topic only a greater sequence number is obeyed. That rule needs no clock, and it lets a delayed
// change of weights through after a newer change of area. A repeat gets its first verdict again.
class Inbox {
 public:
  // `obey` is called at most once for a command. It refuses by throwing Error. A command is expired
  // if its lifetime has passed at `now`, or if it was issued before `mission_start`.
  [[nodiscard]] Acknowledgement receive(const Command& command, UnixTime now,
                                        UnixTime mission_start,
                                        const std::function<void(const Command&)>& obey);

  void save(ByteWriter& out) const;
  void restore(ByteReader& in);

 private:
  struct Answer {
    Verdict verdict = Verdict::kApplied;
    std::string reason;
  };

  std::array<std::uint32_t, 5> newest_by_topic_ = {};
  std::map<std::uint32_t, Answer> answers_;  // The latest few hundred.
  std::uint32_t forgotten_up_to_ = 0;
};

}  // namespace fulmar::shore
