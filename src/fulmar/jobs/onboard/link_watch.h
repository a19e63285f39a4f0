#pragma once

#include <array>
#include <set>
#include <string>
#include <vector>

#include "fulmar/vehicle/imc_messages.h"

namespace fulmar {

// Notices what an autopilot does not send. DUNE's stock settings keep the DVL and the fluorometer
// from a backseat computer, and say nothing of it.
class LinkWatch {
 public:
  struct Gap {
    std::string advice;  // What is missing, what that costs, and the setting to change.
    bool stops_steering = false;
  };

  static constexpr double kPatienceS = 10;

  void note(const imc::Message& message) { heard_[message.index()] = true; }

  template <class Message>
  [[nodiscard]] bool has_heard() const {
    return heard_[imc::Message(Message{}).index()];
  }
  [[nodiscard]] std::vector<Gap> gaps() const;

 private:
  std::array<bool, std::variant_size_v<imc::Message>> heard_ = {};
};

// Tells the autopilot from the systems whose messages it passes on: it reports both its own state
// and its navigation.
class VehicleFinder {
 public:
  explicit VehicleFinder(std::optional<int> known_id) : id_(known_id) {}

  void note(const imc::Packet& packet);
  [[nodiscard]] std::optional<imc::U16> id() const { return id_; }

 private:
  std::optional<imc::U16> id_;
  std::set<imc::U16> report_state_;
};

}  // namespace fulmar
