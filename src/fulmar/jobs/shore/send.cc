// The `shore` commands that give the vehicle an order, and the one that makes their key.

#include <cmath>

#include "fulmar/core/file_lock.h"
#include "fulmar/core/text.h"
#include "fulmar/jobs/job.h"
#include "fulmar/jobs/shore/gateway.h"
#include "fulmar/vehicle/shore_seal.h"

namespace fulmar {
namespace {

struct SendOptions {
  Path key;
  double lifetime_minutes = 30;
  std::optional<double> retry_s;
  Path out;
  GatewayOptions gateway;

  void declare(Settings& settings) {
    settings.add("key", key, "The key file that the vehicle has too").required();
    settings.add("lifetime", lifetime_minutes, "How long to try, and how late it is still obeyed")
        .unit("minutes")
        .range(0.1, 1080);
    settings.add("retry", retry_s, "The wait before sending again. Default: 20, by Iridium 300")
        .unit("s")
        .range(0.1, 86400);
    settings.add("out", out, "Write the message to this file, such as an .sbd to mail, and stop");
    gateway.declare(settings);
  }
};

// The time, so that two operators' commands fall in order; but always more than the last from this
// computer, whatever its clock has done since.
std::uint32_t next_sequence(const Path& key_file) {
  const Path file = Path(key_file) += ".sequence";
  const FileLock lock(file, FileLock::IfHeld::kWait);
  const double last = parse_number(read_file(file)).value_or(0);
  const double next = std::max(last + 1, std::floor(now()));
  if (next > UINT32_MAX) throw FileError(file, "holds a number that no command has had");
  write_file(file, fmt::format("{:.0f}\n", next));
  return static_cast<std::uint32_t>(next);
}

void report(const shore::Acknowledgement& answer, const shore::Order& order, JobContext& context) {
  if (answer.verdict == shore::Verdict::kSuperseded) {
    throw Error("superseded: the vehicle already has a newer command of this kind");
  }
  if (answer.verdict != shore::Verdict::kApplied) {
    throw Error("{}: {}", name_of(answer.verdict), answer.reason);
  }
  const bool steers = answer.mandate == Mandate::kGranted || answer.mandate == Mandate::kHeld;
  if (!steers && !std::holds_alternative<shore::Stop>(order)) {
    context.progress.warn("fulmar is not steering the vehicle; `shore start` hands it control");
  }
  context.output.fact("verdict", name_of(answer.verdict));
  context.output.fact("control", name_of(answer.mandate));
}

void send(const shore::Order& order, const SendOptions& options, JobContext& context) {
  const std::string key = shore::read_key(options.key);
  shore::Command command{next_sequence(options.key), now(),
                         static_cast<std::uint16_t>(60 * options.lifetime_minutes), order};
  std::string bytes = seal(command, key);
  context.output.fact("sequence", command.sequence);
  context.output.fact("size_bytes", bytes.size());
  if (!options.out.empty()) {
    StagedOutput file(options.out, false);
    write_file(file.path(), bytes);
    file.publish();
    return;
  }
  Gateway gateway(options.gateway, key, context.progress);
  command.issued = gateway.time();
  bytes = seal(command, key);
  const double retry_s = options.retry_s.value_or(options.gateway.via == "iridium" ? 300 : 20);
  const UnixTime expiry = command.issued + command.lifetime_s;
  int attempts = 0;
  for (UnixTime next_attempt = 0; gateway.time() < expiry;) {
    context.progress.throw_if_cancelled();
    if (gateway.time() >= next_attempt) {
      next_attempt = gateway.time() + retry_s;
      // The modem drops a copy that is still waiting when the next is due, so none pile up.
      gateway.transmit(bytes, std::min(expiry, next_attempt));
      context.progress.update("attempts", ++attempts, 0);
    }
    for (const shore::Message& message : gateway.receive()) {
      const auto* answer = std::get_if<shore::Acknowledgement>(&message);
      if (answer == nullptr || answer->sequence != command.sequence) continue;
      report(*answer, order, context);
      context.output.fact("attempts", attempts);
      return;
    }
  }
  throw Error(
      "no acknowledgement in {} attempts, and the command has expired. Either it or the answers "
      "were lost, or the vehicle has another key",
      attempts);
}

std::vector<GeoPoint> to_points(const std::vector<double>& numbers) {
  if (numbers.size() % 2 != 0) throw UsageError("each place needs a latitude and a longitude");
  std::vector<GeoPoint> points;
  for (std::size_t index = 0; index < numbers.size(); index += 2) {
    if (std::abs(numbers[index]) > 90) throw UsageError("{} is not a latitude", numbers[index]);
    points.push_back({numbers[index], numbers[index + 1]});
  }
  return points;
}

// Each of these declares its own settings and makes its order from them.

struct WeightsOrder {
  std::vector<std::string> weights;
  void declare(Settings& settings) {
    settings.add("weights", weights, "CLASS or CLASS=WEIGHT. Other classes weigh nothing")
        .positional();
  }
  [[nodiscard]] shore::Order order() const {
    shore::Weights order;
    for (const std::string& entry : weights) {
      const auto parts = split(entry, '=');
      const auto weight = parts.size() == 1 ? 1 : parse_number(parts.back());
      if (parts.empty() || parts.size() > 2 || !weight || *weight < 0) {
        throw UsageError("\"{}\" is not CLASS=WEIGHT with a weight of 0 or more", entry);
      }
      order.of_class.emplace_back(shore::class_code(parts[0]), *weight);
    }
    return order;
  }
};

template <bool Explores>
struct BalanceOrder {
  double share = 1;
  void declare(Settings& settings) {
    settings.add("share", share, "How much of the effort goes to that").range(0, 1);
  }
  [[nodiscard]] shore::Order order() const { return shore::Explore{Explores ? share : 1 - share}; }
};

struct AreaOrder {
  std::vector<std::string> corners;
  void declare(Settings& settings) {
    settings.add("corners", corners, "3 to 6 of LATITUDE,LONGITUDE; or \"all\" for the whole area")
        .positional();
  }
  [[nodiscard]] shore::Order order() const {
    std::vector<double> numbers;
    Setting parser{"corners", &numbers};
    parser.positional().range(-180, 360);
    if (corners.size() > 1 || to_lower(corners[0]) != "all") {
      for (const std::string& corner : corners) parser.assign(corner);
    }
    return shore::Area{to_points(numbers)};
  }
};

struct GoToOrder {
  std::vector<double> place;
  std::optional<double> depth_m;
  void declare(Settings& settings) {
    settings.add("place", place, "LATITUDE,LONGITUDE").positional().range(-180, 360);
    settings.add("depth", depth_m, "Default: with yo-yos").unit("m").range(0, 6000);
  }
  [[nodiscard]] shore::Order order() const {
    if (place.size() != 2) throw UsageError("give one place, as LATITUDE,LONGITUDE in degrees");
    return shore::GoTo{to_points(place)[0], depth_m};
  }
};

template <class Order>
struct BareOrder {
  void declare(Settings& /*settings*/) {}
  [[nodiscard]] shore::Order order() const { return Order{}; }
};

template <class Order>
struct OrderJob {
  Order what;
  SendOptions how;

  void declare(Settings& settings) {
    what.declare(settings);
    how.declare(settings);
  }
  static JobRegistration<OrderJob> named(const char* command, const char* summary) {
    return {command, summary,
            [](OrderJob& job, JobContext& context) { send(job.what.order(), job.how, context); }};
  }
};

const auto kWeights = OrderJob<WeightsOrder>::named("shore weights", "Say which classes to seek");
const auto kExplore =
    OrderJob<BalanceOrder<true>>::named("shore explore", "Search for new patches");
const auto kRevisit =
    OrderJob<BalanceOrder<false>>::named("shore revisit", "Revisit known hotspots");
const auto kArea = OrderJob<AreaOrder>::named("shore area", "Work in a part of the allowed area");
const auto kGoTo = OrderJob<GoToOrder>::named("shore goto", "Go to a place, then carry on");
const auto kHome = OrderJob<BareOrder<shore::Home>>::named("shore home", "Return home");
const auto kStart = OrderJob<BareOrder<shore::Start>>::named("shore start", "Let fulmar steer");
const auto kStop = OrderJob<BareOrder<shore::Stop>>::named("shore stop", "End fulmar's steering");

struct KeyOptions {
  Path out;
  void declare(Settings& settings) { settings.add("out", out, "The new key file").required(); }
};

void make_key(KeyOptions& options, JobContext& context) {
  StagedOutput file(options.out, false);
  const FileLock private_file(file.path(), FileLock::IfHeld::kFail);
  write_file(file.path(), shore::random_key_text());
  file.publish();
  context.output.fact("key", options.out.string());
}

const JobRegistration<KeyOptions> kKey("shore key", "Make a key for one vehicle", make_key);

}  // namespace
}  // namespace fulmar
