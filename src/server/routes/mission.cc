// Mission: a survey before it is flown, and a mission's dataset. The rest is jobs.

#include "fulmar/jobs/mission/mission_view.h"
#include "fulmar/jobs/onboard/mission_toml.h"
#include "server/route.h"

namespace fulmar {
namespace {

// For a plan as it is being drawn, where a fault is no failure of the request.
Response survey(const Request& request) {
  try {
    MissionOptions options;
    Settings settings;
    options.declare(settings);
    assign_settings(settings, request.json(), request.workbench.folder);
    const SurveyPreview preview = preview_survey(options);
    CheckedJson route;
    for (const auto& [latitude, longitude] : preview.route) route.push_back({latitude, longitude});
    return json_response({{"route", route},
                          {"area_km2", preview.area_km2},
                          {"lane_spacing_m", preview.lane_spacing_m},
                          {"length_m", preview.length_m},
                          {"hours", preview.hours},
                          {"survey_hours", options.survey_hours},
                          {"config", mission_toml(options)}});
  } catch (const UsageError& error) {
    return json_response({{"problem", error.what()}});
  }
}

Response recorded(const Request& request) {
  MapDetail map{.labels = std::vector<std::string>(), .moments = 12, .layers = true};
  if (const auto label = request.find("map")) map.labels->push_back(*label);
  return {json_object(mission_sections(request.dataset(), map))};
}

const RouteRegistration registration{{"POST /api/mission/survey", survey},
                                     {"GET /api/mission/recorded", recorded}};

}  // namespace
}  // namespace fulmar
