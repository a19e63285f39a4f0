#include "fulmar/tracking/box_tracker.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "fulmar/core/ranks.h"
#include "fulmar/tracking/join_trails.h"

namespace fulmar {
namespace {

// Standard deviations, as shares of a box's size; speeds are per frame.
constexpr double kJitter = 0.07;
constexpr double kAcceleration = 0.006;
constexpr double kFirstSpeed = 0.5;
constexpr double kSizeChange = 0.15;

constexpr double kTurning = 0.1;  // More acceleration, as a share of the speed.
constexpr int kSightingsToSettle = 3;

cv::Point2d median_of(const std::vector<cv::Point2d>& points) {
  std::vector<double> x;
  std::vector<double> y;
  for (const cv::Point2d point : points) {
    x.push_back(point.x);
    y.push_back(point.y);
  }
  return {upper_median(x), upper_median(y)};
}

// Both axes have the same variances.
struct Trail {
  Trail(int number, const TrackedBox& seen, cv::Point2d drift)
      : id(number),
        label(seen.label),
        last_seen(seen.frame),
        size(size_of(seen.box)),
        place(centre_of(seen.box)),
        velocity(drift),
        place_variance(jitter_variance()),
        speed_variance(std::pow(kFirstSpeed * size, 2)) {}

  [[nodiscard]] double jitter_variance() const { return std::pow(kJitter * size, 2) + 0.5; }
  [[nodiscard]] bool is_settled() const { return sightings >= kSightingsToSettle; }

  void advance(double frames) {
    const double noise = std::pow(kAcceleration * size + kTurning * cv::norm(velocity), 2) * frames;
    place += velocity * frames;
    place_variance += frames * (2 * covariance + frames * (speed_variance + noise / 3));
    covariance += frames * (speed_variance + noise / 2);
    speed_variance += noise;
  }

  // Minus the log of the density with which it expects this box: Student's t with 4 degrees.
  [[nodiscard]] double surprise(const TrackedBox& seen, double miss_squared) const {
    const double variance = place_variance + jitter_variance();
    const double growth = std::log(size_of(seen.box) / size) / kSizeChange;
    return std::log(2 * std::numbers::pi * variance) + 3 * std::log1p(miss_squared / variance / 4) +
           2.5 * std::log1p(growth * growth / 4) + 0.5 * std::log(seen.frame - last_seen) +
           (seen.label == label ? 0 : 1) + (is_settled() ? 0 : 1);
  }

  void take(const TrackedBox& seen) {
    const cv::Point2d miss = centre_of(seen.box) - place;
    const double variance = place_variance + jitter_variance();
    // After a dart the old velocity says little.
    const double doubt = std::max(1.0, miss.dot(miss) / variance / 6);
    place_variance *= doubt;
    covariance *= doubt;
    speed_variance *= doubt;
    const double gain = 1 / (place_variance + jitter_variance());
    place += miss * place_variance * gain;
    velocity += miss * covariance * gain;
    speed_variance -= covariance * covariance * gain;
    covariance *= 1 - place_variance * gain;
    place_variance *= 1 - place_variance * gain;
    size += 0.4 * (size_of(seen.box) - size);
    label = seen.label;
    last_seen = seen.frame;
    ++sightings;
  }

  int id;
  int label;
  std::int64_t last_seen;
  int sightings = 1;
  double size;
  cv::Point2d place;
  cv::Point2d velocity;
  double place_variance;
  double covariance = 0;
  double speed_variance;
};

class Tracker {
 public:
  Tracker(cv::Rect2d view, const BoxTrackerOptions& options) : view_(view), options_(options) {}

  [[nodiscard]] int trails_started() const { return trails_started_; }

  // Gives each box of one frame its trail, or -1 if it only repeats a better box.
  void follow(std::span<const TrackedBox> boxes, std::span<int> trail_of) {
    move_to(boxes.front().frame);
    take_off_jerk(boxes);
    for (const auto& [surprise, trail, box] : pairs_by_surprise(boxes)) {
      if (trail_of[box] >= 0 || trails_[trail].last_seen == frame_) continue;
      trails_[trail].take(boxes[box]);
      trail_of[box] = trails_[trail].id;
    }
    const cv::Point2d drift = common_velocity();
    for (std::size_t box = 0; box < boxes.size(); ++box) {
      const auto repeats = [&](const TrackedBox& other) {
        const auto index = static_cast<std::size_t>(&other - boxes.data());
        return index != box && overlap(other.box, boxes[box].box) > 0.6 &&
               (trail_of[index] >= 0 || other.score > boxes[box].score);
      };
      if (trail_of[box] >= 0 || std::ranges::any_of(boxes, repeats)) continue;
      trail_of[box] = trails_.emplace_back(trails_started_++, boxes[box], drift).id;
    }
  }

 private:
  void move_to(std::int64_t frame) {
    for (Trail& trail : trails_) trail.advance(frame - frame_);
    frame_ = frame;
    ++frames_followed_;
    std::erase_if(trails_, [&](const Trail& trail) {
      const auto gap = frame - trail.last_seen - 1;
      const double outside = std::max({view_.x - trail.place.x, trail.place.x - view_.br().x,
                                       view_.y - trail.place.y, trail.place.y - view_.br().y});
      return gap > std::min(options_.longest_gap_frames, 4 * trail.sightings) ||
             (gap > 1 && outside > trail.size / 2);
    });
  }

  [[nodiscard]] bool is_current(const Trail& trail) const {
    return trail.is_settled() && trail.last_seen >= frame_ - 1;
  }

  void take_off_jerk(std::span<const TrackedBox> boxes) {
    std::vector<cv::Point2d> misses;
    for (const Trail& trail : trails_) {
      if (!is_current(trail)) continue;
      const auto miss = [&](const TrackedBox& seen) { return centre_of(seen.box) - trail.place; };
      misses.push_back(miss(*std::ranges::min_element(
          boxes, {}, [&](const TrackedBox& seen) { return miss(seen).dot(miss(seen)); })));
    }
    if (misses.size() < 4) return;
    const cv::Point2d jerk = median_of(misses);
    const auto agrees = [&](cv::Point2d miss) {
      return cv::norm(miss - jerk) < cv::norm(jerk) / 2;
    };
    if (std::ranges::count_if(misses, agrees) < std::max<std::ptrdiff_t>(3, std::ssize(misses) / 2))
      return;
    for (Trail& trail : trails_) trail.place += jerk;
  }

  // What a newcomer is taken to have, until it shows its own.
  [[nodiscard]] cv::Point2d common_velocity() const {
    std::vector<cv::Point2d> velocities;
    for (const Trail& trail : trails_) {
      if (is_current(trail)) velocities.push_back(trail.velocity);
    }
    return velocities.size() < 3 ? cv::Point2d() : median_of(velocities);
  }

  [[nodiscard]] std::vector<std::tuple<double, std::size_t, std::size_t>> pairs_by_surprise(
      std::span<const TrackedBox> boxes) const {
    const double newcomers_per_frame =
        std::min(2.0, (trails_started_ + 2.0) / (frames_followed_ + 10));
    const double of_newcomer = std::log(view_.area() / newcomers_per_frame);
    std::vector<std::tuple<double, std::size_t, std::size_t>> pairs;
    for (std::size_t index = 0; index < trails_.size(); ++index) {
      const Trail& trail = trails_[index];
      const double reach_squared = 200 * (trail.place_variance + trail.jitter_variance());
      for (std::size_t box = 0; box < boxes.size(); ++box) {
        const cv::Point2d miss = centre_of(boxes[box].box) - trail.place;
        if (miss.dot(miss) > reach_squared) continue;
        const double surprise =
            trail.surprise(boxes[box], miss.dot(miss)) - std::log(boxes[box].score);
        if (surprise < of_newcomer) pairs.emplace_back(surprise, index, box);
      }
    }
    std::ranges::sort(pairs);
    return pairs;
  }

  cv::Rect2d view_;
  BoxTrackerOptions options_;
  std::vector<Trail> trails_;
  std::int64_t frame_ = 0;
  int trails_started_ = 0;
  int frames_followed_ = 0;
};

// All that boxes were seen in, and no less than an animal needs to move.
cv::Rect2d view_of(std::span<const TrackedBox> boxes) {
  cv::Rect2d view(0, 0, 1, 1);
  for (const auto& [frame, box, score, label] : boxes) {
    view |= cv::Rect2d(box.x, box.y, box.width, box.height);
    view |= cv::Rect2d(0, 0, 3 * size_of(box), 3 * size_of(box));
  }
  return view;
}

// Detectors differ in their scores. Boxes are kept down to about half of what is believed, so that
// is twice the lowest, within reason.
double sure_score(std::span<const TrackedBox> boxes) {
  std::vector<double> scores{1};
  for (const TrackedBox& seen : boxes) scores.push_back(seen.score);
  std::ranges::sort(scores);
  return std::min(std::clamp(2 * scores.front(), 0.2, 0.5), scores[(scores.size() - 1) * 9 / 10]);
}

// A stone may look a little like a fish for ever, so one box must be sure. And false alarms line up
// by chance more easily over gaps, so missed frames count against a trail.
bool is_convincing(const BoxTrail& trail, int least_sightings, double sure) {
  if (std::ssize(trail) < std::max(least_sightings, 1)) return false;
  if (std::ranges::max(trail, {}, &TrackedBox::score)->score < sure) return false;
  double scores = 0;
  for (const TrackedBox* seen : trail) scores += seen->score;
  const double missed = trail.back()->frame - trail.front()->frame + 1.0 - trail.size();
  return scores >= 0.8 * sure * (least_sightings + std::min(missed / 2, 6.0));
}

}  // namespace

std::vector<int> track_boxes(std::span<const TrackedBox> boxes, const BoxTrackerOptions& options) {
  std::vector<int> trail_of(boxes.size(), -1);
  Tracker tracker(view_of(boxes), options);
  for (std::size_t begin = 0, end = 0; begin < boxes.size(); begin = end) {
    while (end < boxes.size() && boxes[end].frame == boxes[begin].frame) ++end;
    tracker.follow(boxes.subspan(begin, end - begin),
                   std::span(trail_of).subspan(begin, end - begin));
  }

  std::vector<BoxTrail> trails(tracker.trails_started());
  for (std::size_t box = 0; box < boxes.size(); ++box) {
    if (trail_of[box] >= 0) trails[trail_of[box]].push_back(&boxes[box]);
  }
  join_trails(trails, options.longest_gap_frames);
  std::vector<int> individual_of(boxes.size(), -1);
  const double sure = sure_score(boxes);
  int individuals = 0;
  for (const BoxTrail& trail : trails) {
    if (!is_convincing(trail, options.least_sightings, sure)) continue;
    for (const TrackedBox* seen : trail) individual_of[seen - boxes.data()] = individuals;
    ++individuals;
  }
  return individual_of;
}

}  // namespace fulmar
