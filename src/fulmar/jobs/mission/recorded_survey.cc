#include "fulmar/jobs/mission/recorded_survey.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "fulmar/core/parse_time.h"
#include "fulmar/core/text.h"
#include "fulmar/formats/dvl_log.h"
#include "fulmar/store/readings.h"
#include "fulmar/store/survey.h"

namespace fulmar {
namespace {

constexpr double kFewSightings = 30;
constexpr double kCurrentsAheadS = 60;  // The map drifts best on a current that is known already.

UnixTime time_of(const RecordedSurvey::CurrentReading& reading) {
  return std::visit([](const auto& each) { return each.time; }, reading);
}

// For each of the survey's parcels, its frame; or -1 if it cannot be mapped.
std::vector<std::ptrdiff_t> read_frames(const Survey& source, RecordedSurvey& survey,
                                        const Path& file, Progress& progress) {
  std::vector<std::ptrdiff_t> frame_of;
  std::int64_t unplaced = 0;
  std::int64_t overcrowded = 0;
  for (const Parcel& parcel : source.parcels()) {
    frame_of.push_back(-1);
    overcrowded += parcel.left_out == "overcrowded" ? 1 : 0;
    if (!parcel.left_out.empty() || parcel.volume_l <= 0) continue;
    const Whereabouts where = source.describe(parcel).where;
    if (!parcel.time || !parcel.depth_m || !where.latitude || !where.longitude) {
      ++unplaced;
      continue;
    }
    frame_of.back() = std::ssize(survey.frames);
    survey.frames.push_back({*parcel.time,
                             {*where.latitude, *where.longitude},
                             *parcel.depth_m,
                             parcel.volume_l / parcel.split,
                             parcel.weight});
  }
  if (!source.has_volume()) {
    throw FileError(file,
                    "a map needs imaged volumes: process with --pixel-size and --path-length");
  }
  if (survey.frames.empty()) {
    throw FileError(file, "no usable frame has a time, depth and position: process with --nav");
  }
  if (unplaced > 0) {
    progress.warn(
        fmt::format("{} frames lack a time, depth or position, and are left out", unplaced));
  }
  if (overcrowded > 0) {
    progress.warn(fmt::format(
        "{} overcrowded frames are left out, so the densest water may be richer than mapped",
        overcrowded));
  }
  return frame_of;
}

// Gives the named classes their places, and returns for each label the classes that it counts in.
std::multimap<std::string, int> name_classes(const Dataset& dataset,
                                             const std::vector<std::string>& entries,
                                             RecordedSurvey& survey) {
  std::multimap<std::string, int> classes_of;
  for (const std::string_view entry : entries) {
    const std::string name(trim(entry.substr(0, entry.rfind('='))));
    const bool all = to_lower(name) == "all";
    const SurveyLabels labels =
        survey_labels(dataset, all ? std::vector<std::string>() : std::vector{name}, "");
    if (labels.shown_as.empty()) {
      const SurveyLabels known = survey_labels(dataset, {}, "");
      throw FileError(dataset.file(), "it has no class \"{}\". Its classes are: {}", name,
                      fmt::join(std::views::keys(known.shown_as), ", "));
    }
    survey.wanted.push_back(static_cast<int>(survey.classes.size()));
    survey.classes.push_back(name);
    for (const auto& [label, shown] : labels.shown_as)
      classes_of.emplace(label, survey.wanted.back());
  }
  return classes_of;
}

void read_counts(Survey& source, const std::vector<std::ptrdiff_t>& frame_of,
                 const RecordedSurveyOptions& options, RecordedSurvey& survey, Progress& progress) {
  auto classes_of = name_classes(source.datasets().front(), options.labels, survey);
  std::vector<double> totals(survey.classes.size());
  source.for_each_sighting([&](const Sighting& sighting, const SelectedObject& object) {
    if (frame_of[sighting.parcel] < 0) return;
    if (!classes_of.contains(object.label)) {
      if (options.labels.empty()) survey.wanted.push_back(static_cast<int>(totals.size()));
      classes_of.emplace(object.label, totals.size());
      survey.classes.push_back(object.label);
      totals.push_back(0);
    }
    auto& counts = survey.frames[frame_of[sighting.parcel]].counts;
    const double count = sighting.weight / source.parcels()[sighting.parcel].split;
    for (auto [each, end] = classes_of.equal_range(object.label); each != end; ++each) {
      auto entry = std::ranges::find(counts, each->second, &std::pair<int, float>::first);
      if (entry == counts.end()) entry = counts.insert(entry, {each->second, 0});
      entry->second += static_cast<float>(count);
      totals[each->second] += count;
    }
  });
  if (survey.wanted.empty()) throw FileError(options.dataset, "it has no sightings to map");
  double volume_l = 0;
  for (const RecordedSurvey::Frame& frame : survey.frames) volume_l += frame.volume_l;
  for (const int index : survey.wanted) {
    if (totals[index] == 0) {
      throw FileError(
          options.dataset,
          "there are no sightings of {} in {:.4g} L, so nothing to map. Along the track "
          "it averages under {:.2g} per litre (95%)",
          survey.classes[index], volume_l, -std::log(0.05) / volume_l);
    }
    if (totals[index] < kFewSightings) {
      progress.warn(fmt::format("{} has only {:.0f} sightings: its map is mostly the prior",
                                survey.classes[index], totals[index]));
    }
  }
}

// Where the vehicle was at the first frame from that time on.
const RecordedSurvey::Frame& frame_at(const RecordedSurvey& survey, UnixTime time) {
  return *std::ranges::lower_bound(survey.frames.begin(), survey.frames.end() - 1, time, {},
                                   &RecordedSurvey::Frame::time);
}

void add_current(RecordedSurvey& survey, UnixTime time, Velocity current) {
  const RecordedSurvey::Frame& frame = frame_at(survey, time);
  survey.currents.emplace_back(
      DvlReading{time, survey.frame.to_local(frame.position), frame.depth_m, current, Velocity{}});
}

void read_current_log(const Path& file, RecordedSurvey& survey, Progress& progress) {
  const DvlLog log = read_dvl_log(file, {}, progress).history.log();
  if (log.readings.back().time < survey.start() - 3600 ||
      log.readings.front().time > survey.end()) {
    throw FileError(file, "it runs from {} to {}, and the survey from {} to {}",
                    format_time(log.readings.front().time), format_time(log.readings.back().time),
                    format_time(survey.start()), format_time(survey.end()));
  }
  const auto add = [&](auto reading) {
    reading.position =
        survey.frame.to_local(log.origin ? LocalFrame(*log.origin).to_geo(reading.position)
                                         : frame_at(survey, reading.time).position);
    survey.currents.emplace_back(reading);
  };
  std::ranges::for_each(log.readings, add);
  std::ranges::for_each(log.fixes, add);
  std::ranges::stable_sort(survey.currents, {}, time_of);
}

void read_currents(const Dataset& dataset, const RecordedSurveyOptions& options,
                   RecordedSurvey& survey, Progress& progress) {
  if (!options.currents.empty()) {
    read_current_log(options.currents, survey, progress);
  } else if (!options.current.empty()) {
    for (UnixTime last = 0; const RecordedSurvey::Frame& frame : survey.frames) {
      if (frame.time - last < 10) continue;
      add_current(survey, last = frame.time, {options.current[0], options.current[1]});
    }
  } else {
    const SensorSeries east = read_series(dataset, "current_east_m_s");
    for (std::size_t index = 0; index < east.times.size(); ++index) {
      if (const auto north = reading_at(dataset, "current_north_m_s", east.times[index], 60)) {
        add_current(survey, east.times[index], {east.values[index], *north});
      }
    }
  }
  if (survey.currents.empty()) {
    progress.warn(
        "the current is unknown, so the map stays where it was sampled and fades fast. Give "
        "--currents or --current");
  }
}

}  // namespace

void RecordedSurveyOptions::declare(Settings& settings) {
  settings.add("dataset", dataset, "The survey").positional();
  settings.add("min-score", min_score, "A prediction with a lower score counts as unclassified")
      .range(0, 1);
  settings.add("currents", currents, "A PD0 or LSF log, in place of the dataset's own currents");
  settings.add("current", current, "Or one steady current: EAST,NORTH").unit("m/s").range(-5, 5);
}

RecordedSurvey read_recorded_survey(const RecordedSurveyOptions& options, Progress& progress) {
  if (!options.current.empty() && (options.current.size() != 2 || !options.currents.empty())) {
    throw UsageError("--current takes EAST,NORTH, and does not go with --currents");
  }
  Survey source({.datasets = {options.dataset}, .filter = {.min_score = options.min_score}});
  RecordedSurvey survey;
  read_counts(source, read_frames(source, survey, options.dataset, progress), options, survey,
              progress);
  std::ranges::stable_sort(survey.frames, {}, &RecordedSurvey::Frame::time);
  const auto [top, bottom] =
      std::ranges::minmax_element(survey.frames, {}, &RecordedSurvey::Frame::depth_m);
  survey.shallowest_m = top->depth_m;
  survey.deepest_m = bottom->depth_m;
  survey.frame = LocalFrame(survey.frames.back().position);
  read_currents(source.datasets().front(), options, survey, progress);
  return survey;
}

UnixTime time_asked_for(const std::string& at, const RecordedSurvey& survey) {
  if (at.empty()) return survey.end();
  const auto hours = at.starts_with('+') && to_lower(at).ends_with('h')
                         ? parse_number(std::string_view(at).substr(1, at.size() - 2))
                         : std::nullopt;
  const UnixTime time = hours ? survey.end() + 3600 * *hours : parse_time(at);
  if (time < survey.start() || time > survey.end() + kLongestForecastS) {
    throw UsageError("--at {} is outside the survey, {} to {}, and the {} hours after it", at,
                     format_time(survey.start()), format_time(survey.end()),
                     kLongestForecastS / 3600);
  }
  return time;
}

void adopt_mission_settings(const Dataset& dataset, const std::vector<std::string>& keys,
                            Settings& settings) {
  for (const std::string& key : keys) {
    const auto value = dataset.value<std::string>(
        "SELECT settings -> ? FROM runs WHERE command IN ('onboard', 'simulate mission') "
        "ORDER BY id DESC",
        key);
    if (value) settings.read_json(fmt::format(R"({{"{}": {}}})", key, *value));
  }
}

void SurveyReplay::add_currents_until(UnixTime time) {
  const auto on_own_plane = [&](auto reading) {
    reading.position = observer_.frame().to_local(survey_.frame.to_geo(reading.position));
    observer_.add(reading);
  };
  while (currents_ < survey_.currents.size() && time_of(survey_.currents[currents_]) <= time) {
    std::visit(on_own_plane, survey_.currents[currents_++]);
  }
}

void SurveyReplay::advance_to(UnixTime time) {
  FrameCounts counts;
  for (; frames_ < survey_.frames.size() && survey_.frames[frames_].time <= time; ++frames_) {
    const RecordedSurvey::Frame& frame = survey_.frames[frames_];
    add_currents_until(std::min(frame.time + kCurrentsAheadS, time));
    counts.time = frame.time;
    counts.volume_l = frame.volume_l;
    counts.weight = frame.weight;
    counts.counts.assign(survey_.classes.size(), 0);
    for (const auto& [index, count] : frame.counts) counts.counts[index] = count;
    observer_.add(counts, {frame.time, observer_.frame().to_local(frame.position), frame.depth_m});
  }
  add_currents_until(time);
  observer_.update(time, {});
}

}  // namespace fulmar
