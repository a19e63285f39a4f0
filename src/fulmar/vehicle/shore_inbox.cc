#include "fulmar/vehicle/shore_inbox.h"

#include <cmath>

namespace fulmar::shore {
namespace {

constexpr std::size_t kRemembered = 256;
constexpr std::size_t kReasonBytes = 255;
// In the order of the variant Order.
constexpr std::array<int, std::variant_size_v<Order>> kTopics = {0, 1, 2, 3, 3, 4, 4};

}  // namespace

Acknowledgement Inbox::receive(const Command& command, UnixTime now, UnixTime mission_start,
                               const std::function<void(const Command&)>& obey) {
  const std::uint32_t sequence = command.sequence;
  if (sequence <= forgotten_up_to_) return {sequence, Verdict::kSuperseded};
  const auto [entry, is_new] = answers_.try_emplace(sequence);
  Answer& answer = entry->second;
  std::uint32_t& newest = newest_by_topic_.at(kTopics.at(command.order.index()));
  if (is_new) {
    if (sequence < newest) {
      answer = {Verdict::kSuperseded};
    } else if (command.issued + command.lifetime_s < now || command.issued + 1 < mission_start) {
      answer = {Verdict::kExpired, fmt::format("it is {} aboard", format_time(std::floor(now)))};
      newest = sequence;  // The operator has changed their mind about anything older.
    } else {
      try {
        obey(command);
        newest = sequence;
      } catch (const Error& error) {
        answer = {Verdict::kRefused, std::string(error.what()).substr(0, kReasonBytes)};
      }
    }
  }
  Acknowledgement result{.sequence = sequence, .verdict = answer.verdict, .reason = answer.reason};
  if (answers_.size() > kRemembered) forgotten_up_to_ = answers_.extract(answers_.begin()).key();
  return result;
}

void Inbox::save(ByteWriter& out) const {
  for (const std::uint32_t newest : newest_by_topic_) out.put(newest);
  out.put(forgotten_up_to_);
  out.put<std::uint16_t>(answers_.size());
  for (const auto& [sequence, answer] : answers_) {
    out.put(sequence);
    out.put(answer.verdict);
    out.put<std::uint8_t>(answer.reason.size());
    out.bytes += answer.reason;
  }
}

void Inbox::restore(ByteReader& in) {
  for (std::uint32_t& newest : newest_by_topic_) newest = in.get<std::uint32_t>();
  forgotten_up_to_ = in.get<std::uint32_t>();
  answers_.clear();
  for (auto left = in.get<std::uint16_t>(); left > 0; --left) {
    Answer& answer = answers_[in.get<std::uint32_t>()];
    answer = {in.get<Verdict>(), std::string(in.take(in.get<std::uint8_t>()))};
  }
}

}  // namespace fulmar::shore
