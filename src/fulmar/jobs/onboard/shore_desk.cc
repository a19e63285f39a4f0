#include "fulmar/jobs/onboard/shore_desk.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "fulmar/vehicle/shore_seal.h"

namespace fulmar {
namespace {

using Request = imc::TransmissionRequest;

constexpr std::size_t kMostThumbnails = 2;

}  // namespace

void ShoreOptions::declare(Settings& settings) {
  settings.add("shore-key", key, "From `fulmar shore key`. Without one no command is accepted");
  settings.add("shore-link", link, "The modems for summaries; Iridium at the surface only")
      .choices({"acoustic", "iridium", "both", "none"});
  settings.add("shore-name", destination, "The gateway's name in DUNE. Default: a broadcast");
  settings.add("acoustic-interval", acoustic_interval_s, "Between summaries")
      .unit("s")
      .range(1, 1e6);
  settings.add("iridium-interval", iridium_interval_s, "Between summaries").unit("s").range(1, 1e6);
  settings.add("acoustic-bytes", acoustic_bytes, "The longest message")
      .range(shore::kMinSummaryBytes, shore::kMaxSummaryBytes);
  settings.add("iridium-bytes", iridium_bytes, "The longest message")
      .range(shore::kMinSummaryBytes, shore::kMaxSummaryBytes);
}

ShoreDesk::ShoreDesk(ShoreOptions options, std::vector<std::string> classes, Logbook& logbook)
    : options_(std::move(options)),
      classes_(std::move(classes)),
      key_(options_.key.empty() ? "" : shore::read_key(options_.key)),
      logbook_(logbook) {
  std::ranges::transform(classes_, std::back_inserter(codes_), shore::class_code);
}

std::optional<ShoreDesk::Received> ShoreDesk::read(const imc::Packet& packet) {
  if (const auto* status = packet.as<imc::TransmissionStatus>();
      status && status->request_id == request_id_ && status->status >= status->kBadInput) {
    logbook_.warn_rarely("modem", fmt::format("a modem could not send: {}", status->info));
  }
  const std::string_view bytes = shore::received_bytes(packet);
  if (!shore::is_message(bytes)) return std::nullopt;
  try {
    const shore::Message message = shore::unseal(bytes, key_);
    if (const auto* command = std::get_if<shore::Command>(&message)) {
      return Received{*command,
                      packet.as<imc::UamRxFrame>() ? Request::kAcoustic : Request::kSatellite};
    }
  } catch (const Error& error) {
    logbook_.warn_rarely("shore", fmt::format("a shore message was ignored: {}", error.what()));
  }
  return std::nullopt;
}

OperatorCommand ShoreDesk::translate(const shore::Order& order) const {
  if (const auto* explore = std::get_if<shore::Explore>(&order)) return SetExplore{explore->share};
  if (const auto* area = std::get_if<shore::Area>(&order)) return SetArea{area->corners};
  if (const auto* go = std::get_if<shore::GoTo>(&order)) return GoTo{go->position, go->depth_m};
  const auto* wanted = std::get_if<shore::Weights>(&order);
  if (wanted == nullptr) return ReturnHome{};
  SetWeights command{std::vector<double>(codes_.size())};
  int number = 0;
  for (const auto& [code, weight] : wanted->of_class) {
    ++number;
    if (std::ranges::count(codes_, code) != 1)
      throw Error("the model lacks class number {}", number);
    command.weights[std::ranges::find(codes_, code) - codes_.begin()] = weight;
  }
  return command;
}

std::string ShoreDesk::describe(const shore::Order& order) const {
  static constexpr std::array kNames = {"weights", "explore", "area", "goto",
                                        "home",    "start",   "stop"};
  std::vector<std::string> words{kNames.at(order.index())};
  const auto place = [](GeoPoint at) {
    return fmt::format("{:.6f},{:.6f}", at.latitude, at.longitude);
  };
  if (const auto* wanted = std::get_if<shore::Weights>(&order)) {
    for (const auto& [code, weight] : wanted->of_class) {
      const std::size_t index = std::ranges::find(codes_, code) - codes_.begin();
      words.push_back(
          fmt::format("{}={:.2g}", index < codes_.size() ? classes_[index] : "?", weight));
    }
  } else if (const auto* explore = std::get_if<shore::Explore>(&order)) {
    words.push_back(fmt::to_string(explore->share));
  } else if (const auto* area = std::get_if<shore::Area>(&order)) {
    std::ranges::transform(area->corners, std::back_inserter(words), place);
  } else if (const auto* go = std::get_if<shore::GoTo>(&order)) {
    words.push_back(place(go->position));
  }
  return fmt::to_string(fmt::join(words, " "));
}

int ShoreDesk::room_bytes(Request::Means means) const {
  return means == Request::kAcoustic ? options_.acoustic_bytes : options_.iridium_bytes;
}

// The deadline is relative until the request is sent.
Request ShoreDesk::request(std::string bytes, Request::Means means) {
  const bool acoustic = means == Request::kAcoustic;
  return {.request_id = ++request_id_,
          .means = means,
          .destination = options_.destination,
          .deadline =
              std::max(30., acoustic ? options_.acoustic_interval_s : options_.iridium_interval_s),
          .data = std::move(bytes)};
}

Request ShoreDesk::answer(const shore::Acknowledgement& acknowledgement, Request::Means means) {
  return request(seal(acknowledgement, key_, room_bytes(means)), means);
}

void ShoreDesk::offer(const shore::Thumbnail& thumbnail) {
  thumbnails_.push_back(thumbnail);
  std::ranges::stable_sort(thumbnails_, std::greater(), &shore::Thumbnail::size_px);
  if (thumbnails_.size() > kMostThumbnails) thumbnails_.pop_back();
}

std::optional<Request::Means> ShoreDesk::due(UnixTime time, bool at_surface) {
  const auto uses = [this](const char* link) {
    return options_.link == link || options_.link == "both";
  };
  if (uses("iridium") && at_surface && time >= next_iridium_) {
    next_iridium_ = time + options_.iridium_interval_s;
    return Request::kSatellite;
  }
  if (uses("acoustic") && time >= next_acoustic_) {
    next_acoustic_ = time + options_.acoustic_interval_s;
    return Request::kAcoustic;
  }
  return std::nullopt;
}

Request ShoreDesk::summarise(shore::Summary summary, const MissionStatus& status,
                             Request::Means means) {
  summary.phase = static_cast<std::uint8_t>(status.phase);
  summary.position = status.navigation.position;
  summary.depth_m = status.navigation.depth_m;
  summary.volume_l = status.volume_l;
  std::vector<std::size_t> order(codes_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t index) {
    return std::pair(status.weights.at(index), status.counts.at(index));
  });
  for (const std::size_t index : order)
    summary.counts.push_back({codes_[index], status.counts[index]});
  for (const HotspotSummary& hotspot : status.hotspots) {
    summary.hotspots.push_back(
        {codes_.at(hotspot.class_index), hotspot.position, hotspot.depth_m, hotspot.peak_per_l});
  }
  summary.thumbnails = thumbnails_;
  std::string bytes = seal(summary, key_, room_bytes(means));
  if (!std::get<shore::Summary>(shore::unseal(bytes, key_)).thumbnails.empty()) thumbnails_.clear();
  return request(std::move(bytes), means);
}

}  // namespace fulmar
