#include "fulmar/jobs/onboard/journal.h"

namespace fulmar {
namespace {

struct Decision {
  UnixTime time = 0;
  std::optional<SteeringReference> reference;
};

using Entry = std::variant<Reading, OperatorCommand, Decision>;

// The members of each record, listed once for writing and for reading.
auto members(GeoPoint& x) { return std::tie(x.latitude, x.longitude); }
auto members(Velocity& x) { return std::tie(x.east_m_s, x.north_m_s); }
auto members(Navigation& x) {
  return std::tie(x.time, x.position, x.depth_m, x.heading_rad, x.altitude_m, x.satellite_fix);
}
auto members(DvlVelocities& x) { return std::tie(x.time, x.over_ground, x.through_water); }
auto members(FrameCounts& x) {
  return std::tie(x.time, x.volume_l, x.counts, x.weight, x.at_least);
}
auto members(Battery& x) { return std::tie(x.time, x.percent); }
auto members(SetWeights& x) { return std::tie(x.weights); }
auto members(SetExplore& x) { return std::tie(x.explore); }
auto members(SetArea& x) { return std::tie(x.corners); }
auto members(GoTo& x) { return std::tie(x.position, x.depth_m); }
auto members(ReturnHome& /*x*/) { return std::tie(); }
auto members(SteeringReference& x) {
  return std::tie(x.position, x.depth_m, x.speed_m_s, x.finished);
}
auto members(Decision& x) { return std::tie(x.time, x.reference); }

// Writes a value if `Stream` is a ByteWriter, and otherwise reads it.
template <class Stream>
struct Transfer {
  template <WireNumber T>
  void operator()(T& number) {
    if constexpr (std::is_same_v<Stream, ByteWriter>) {
      stream.put(number);
    } else if constexpr (std::is_same_v<T, bool>) {
      number = stream.template get<std::uint8_t>() != 0;
    } else {
      number = stream.template get<T>();
    }
  }
  template <class T>
  void operator()(std::optional<T>& maybe) {
    bool present = maybe.has_value();
    (*this)(present);
    if (present) (*this)(maybe ? *maybe : maybe.emplace());
  }
  template <class T>
  void operator()(std::vector<T>& list) {
    auto length = static_cast<std::uint16_t>(list.size());
    (*this)(length);
    list.resize(length);
    for (T& item : list) (*this)(item);
  }
  template <class... Ts>
  void operator()(std::variant<Ts...>& one_of) {
    auto index = static_cast<std::uint8_t>(one_of.index());
    (*this)(index);
    if (index >= sizeof...(Ts)) throw Error("the mission's journal is damaged");
    if (index != one_of.index()) one_of = std::array{std::variant<Ts...>(Ts{})...}[index];
    std::visit(*this, one_of);
  }
  void operator()(auto& record)
    requires requires { members(record); }
  {
    std::apply([&](auto&... member) { ((*this)(member), ...); }, members(record));
  }

  Stream& stream;
};

void write(ByteWriter& out, Entry entry) { Transfer<ByteWriter>{out}(entry); }

}  // namespace

void JournaledLoop::add(const Reading& reading) {
  loop_.add(reading);
  write(journal_, reading);
}

void JournaledLoop::command(const OperatorCommand& command) {
  loop_.command(command);
  write(journal_, command);
}

std::optional<SteeringReference> JournaledLoop::steer(UnixTime time) {
  const auto reference = loop_.steer(time);
  write(journal_, Decision{time, reference});
  return reference;
}

bool ReplayedDecision::is_same() const {
  ByteWriter before;
  ByteWriter after;
  write(before, Decision{time, recorded});
  write(after, Decision{time, replayed});
  return before.bytes == after.bytes;
}

void replay_journal(std::string_view journal, MissionLoop& loop,
                    const std::function<void(const ReplayedDecision&)>& on_decision) {
  for (ByteReader in(journal); in.left() > 0;) {
    Entry entry;
    Transfer<ByteReader>{in}(entry);
    if (const auto* reading = std::get_if<Reading>(&entry)) {
      loop.add(*reading);
    } else if (const auto* command = std::get_if<OperatorCommand>(&entry)) {
      loop.command(*command);
    } else {
      const auto& [time, recorded] = std::get<Decision>(entry);
      const auto replayed = loop.steer(time);
      if (on_decision) on_decision({time, recorded, replayed});
    }
  }
}

}  // namespace fulmar
