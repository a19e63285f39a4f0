#include "fulmar/jobs/traits/movement.h"

#include "fulmar/core/angles.h"
#include "fulmar/core/error.h"
#include "fulmar/store/readings.h"
#include "fulmar/store/rows.h"
#include "fulmar/traits/motion.h"

namespace fulmar {
namespace {

constexpr double kLeastElongationForAxis = 1.15;
constexpr double kAttitudeGapS = 5;

}  // namespace

void Movement::list(TraitList& list) const {
  const bool moves = velocity_px_s && *velocity_px_s != cv::Point2d();
  const cv::Point2d velocity = velocity_px_s.value_or(cv::Point2d(NAN, NAN));
  list.add("swim_speed", TraitUnit::kSpeed, cv::norm(velocity));
  list.add("swim_direction_deg",
           moves ? std::fmod(std::atan2(velocity.x, -velocity.y) / kDegree + 360, 360) : NAN);
  list.add("swim_to_vertical_deg", moves && up ? angle_between_deg(velocity, *up) : NAN);
  list.add("body_angle_deg", body_axis ? std::atan2(body_axis->y, body_axis->x) / kDegree : NAN);
  list.add("body_to_vertical_deg",
           body_axis && up ? 90 - std::abs(90 - angle_between_deg(*body_axis, *up)) : NAN);
}

Swimmers::Swimmers(const Dataset& dataset, const TraitOptions& options) : options_(options) {
  if (!options.flow_mm_s.empty() && options.flow_mm_s.size() != 2) {
    throw UsageError("--flow takes two numbers, as in 0,0 for still water");
  }
  if (!dataset.value<int>("SELECT 1 FROM objects WHERE track NOT NULL")) return;
  for (const SampleRecord& sample : read_samples(dataset)) follow(dataset, sample);
}

void Swimmers::follow(const Dataset& dataset, const SampleRecord& sample) {
  std::optional<cv::Point2d> given_flow;
  if (!options_.flow_mm_s.empty()) {
    const cv::Point2d mm_s(options_.flow_mm_s[0], options_.flow_mm_s[1]);
    given_flow = mm_s == cv::Point2d() ? mm_s : mm_s * 1000 / sample.pixel_size_um.value_or(NAN);
  }
  std::unordered_map<RowId, std::pair<RowId, cv::Point2d>> before;  // By track.
  UnixTime time_before = 0;
  for (Query frames(dataset,
                    "SELECT id, time FROM frames WHERE sample_id = ? AND status = 'ok' AND "
                    "time NOT NULL ORDER BY position",
                    sample.id);
       frames.next();) {
    decltype(before) now;
    std::vector<Step> steps;
    std::vector<cv::Point2d> velocities;
    Query objects(dataset, R"(
        SELECT coalesce(track, id), id, coalesce(x_px, box_x_px + box_width_px / 2) x,
               coalesce(y_px, box_y_px + box_height_px / 2)
        FROM objects WHERE frame_id = ? AND NOT retired AND NOT touches_border AND x NOT NULL)",
                  frames.get<RowId>());
    const auto time = frames.get<UnixTime>();
    while (objects.next()) {
      const auto track = objects.get<RowId>();
      auto& [id, place] = now[track];
      objects.read(id, place.x, place.y);
      const auto earlier = before.find(track);
      if (earlier == before.end() || time <= time_before) continue;
      steps.push_back({earlier->second.first, id});
      velocities.push_back((place - earlier->second.second) / (time - time_before));
    }
    add_steps(steps, velocities, given_flow ? given_flow : flow_among(velocities));
    before = std::move(now);
    time_before = time;
  }
}

void Swimmers::add_steps(const std::vector<Step>& steps, const std::vector<cv::Point2d>& velocities,
                         std::optional<cv::Point2d> flow) {
  for (std::size_t index = 0; index < steps.size(); ++index) {
    for (const RowId id : {steps[index].from, steps[index].to}) {
      Steps& its = steps_[id];
      if (!flow || std::isnan(flow->x)) continue;
      its.sum += cv::Point2f(velocities[index] - *flow);
      ++its.count;
    }
  }
}

std::optional<cv::Point2d> Swimmers::up_for(const Dataset& dataset, const SelectedObject& object,
                                            TraitRow& row) const {
  CameraAttitude attitude{.camera_roll_deg = options_.camera_roll_deg.value_or(0)};
  if (!options_.camera_facing.empty()) {
    const auto reading = [&](const char* quantity) {
      const std::optional<UnixTime> time = object.where.time;
      return time ? reading_at(dataset, quantity, *time, kAttitudeGapS) : std::nullopt;
    };
    const std::optional<double> pitch = reading("pitch_deg");
    const std::optional<double> roll = reading("roll_deg");
    if (!pitch || !roll) {
      row.explain("no pitch_deg and roll_deg at its time");
      return std::nullopt;
    }
    attitude = {options_.camera_facing, attitude.camera_roll_deg, *pitch, *roll};
  } else if (!options_.camera_roll_deg) {
    row.explain("no camera attitude");
    return std::nullopt;
  }
  const std::optional<cv::Point2d> up = up_in_image(attitude);
  if (!up) row.explain("the camera looks along the vertical");
  return up;
}

Movement Swimmers::movement_of(const Dataset& dataset, const SelectedObject& object,
                               const MeasuredTraits* traits, TraitRow& row) const {
  Movement movement;
  if (const auto steps = steps_.find(object.id); steps == steps_.end()) {
    row.explain("not tracked");
  } else if (steps->second.count == 0) {
    row.explain("the flow is not known");
  } else {
    movement.velocity_px_s = steps->second.sum / steps->second.count;
  }
  if (traits != nullptr && traits->body->body_elongation < kLeastElongationForAxis) {
    row.explain("too round to have an axis");
  } else if (traits != nullptr) {
    const double angle = traits->body->body_angle_deg * kDegree;
    movement.body_axis = {std::cos(angle), std::sin(angle)};
  }
  movement.up = up_for(dataset, object, row);
  return movement;
}

}  // namespace fulmar
