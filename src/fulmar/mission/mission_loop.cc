#include "fulmar/mission/mission_loop.h"

#include <array>

#include "fulmar/mission/mission.h"

namespace fulmar {

std::string_view name_of(MissionPhase phase) {
  constexpr std::array names{"waiting", "survey", "search",  "hotspot",
                             "go_to",   "return", "finished"};
  return names.at(static_cast<std::size_t>(phase));
}

MissionLoop::MissionLoop(const MissionOptions& options)
    : mission_(std::make_unique<Mission>(options)) {}
MissionLoop::MissionLoop(MissionLoop&&) noexcept = default;
MissionLoop& MissionLoop::operator=(MissionLoop&&) noexcept = default;
MissionLoop::~MissionLoop() = default;

void MissionLoop::add(const Reading& reading) { mission_->add(reading); }

void MissionLoop::command(const OperatorCommand& command) {
  std::visit([&](const auto& order) { mission_->obey(order); }, command);
}

std::optional<SteeringReference> MissionLoop::steer(UnixTime time) { return mission_->steer(time); }
MissionStatus MissionLoop::status() const { return mission_->status(); }
std::string MissionLoop::save() const { return mission_->save(); }
void MissionLoop::restore(std::string_view saved) { *mission_ = mission_->restored(saved); }
const Observer& MissionLoop::observer() const { return mission_->observer(); }
Observer& MissionLoop::observer() { return mission_->observer(); }

void MissionLoop::consult(std::function<std::vector<Hotspot>()> oracle) {
  mission_->consult(std::move(oracle));
}

}  // namespace fulmar
