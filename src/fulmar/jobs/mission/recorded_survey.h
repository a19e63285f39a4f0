#pragma once

// A dataset as the mission loop would have had it. `map`, `plan` and the report replay it:
//
//   const RecordedSurvey survey = read_recorded_survey(options, progress);
//   Observer observer(survey.frame, survey.classes, map_options, survey.deepest_m);
//   SurveyReplay replay(survey, observer);
//   replay.advance_to(time);  // Again and again, for a map through time.
//   observer.map().fit(survey.wanted.front());

#include "fulmar/core/progress.h"
#include "fulmar/mission/observer.h"
#include "fulmar/store/dataset.h"

namespace fulmar {

struct RecordedSurveyOptions {
  Path dataset;
  std::vector<std::string> labels;  // CLASS or CLASS=WEIGHT. Not declared here.
  double min_score = 0;
  Path currents;
  std::vector<double> current;

  void declare(Settings& settings);
};

struct RecordedSurvey {
  struct Frame {
    UnixTime time = 0;
    GeoPoint position;
    double depth_m = 0;
    double volume_l = 0;
    double weight = 1;
    std::vector<std::pair<int, float>> counts;  // By class, where not zero.
  };
  // With positions on `frame`.
  using CurrentReading = std::variant<DvlReading, SurfaceFix>;

  LocalFrame frame;                  // Around the last frame.
  std::vector<std::string> classes;  // Those named come first, and take in the taxa below them.
  std::vector<int> wanted;           // Those named; if none was, all that were seen.
  std::vector<Frame> frames;         // In order of time, like the next. Never empty.
  std::vector<CurrentReading> currents;
  double shallowest_m = 0;
  double deepest_m = 0;

  [[nodiscard]] UnixTime start() const { return frames.front().time; }
  [[nodiscard]] UnixTime end() const { return frames.back().time; }
};

// Throws Error if no frame has time, place, depth and volume, or a named class was never seen.
[[nodiscard]] RecordedSurvey read_recorded_survey(const RecordedSurveyOptions& options,
                                                  Progress& progress);

// The time that `--at` names, or else the survey's end. Throws UsageError if the survey says
// nothing about that time.
[[nodiscard]] UnixTime time_asked_for(const std::string& at, const RecordedSurvey& survey);

// If a mission recorded the dataset, its values become the defaults of the settings with these
// keys.
void adopt_mission_settings(const Dataset& dataset, const std::vector<std::string>& keys,
                            Settings& settings);

class SurveyReplay {
 public:
  SurveyReplay(const RecordedSurvey& survey, Observer& observer)
      : survey_(survey), observer_(observer) {}

  // Gives the observer what was recorded up to `time`, and lets its map drift there.
  void advance_to(UnixTime time);

  void add_currents_until(UnixTime time);  // Those alone.

 private:
  const RecordedSurvey& survey_;
  Observer& observer_;
  std::size_t frames_ = 0;
  std::size_t currents_ = 0;
};

}  // namespace fulmar
