// Draw: frames, what is drawn on them, and tracks.

#include "fulmar/formats/image_header.h"
#include "fulmar/jobs/drawing/classes.h"
#include "fulmar/jobs/drawing/drawing.h"
#include "fulmar/jobs/drawing/superpixels.h"
#include "fulmar/jobs/drawing/track_edits.h"
#include "fulmar/store/crops.h"
#include "server/route.h"

namespace fulmar {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Box, x, y, width, height)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Keypoint, x, y, visibility)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(AnnotationClass, name, keypoint_names, skeleton)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(FrameListing::Entry, id, name, state, objects)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(FrameListing, frames, finished, shown, offset,
                                                  entries)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(TrackSighting, name, frame_id, frame_name,
                                                  discarded)

namespace {

using Json = CheckedJson;

// A video stays open from one request to the next, as it is read fastest in order.
FrameFiles& frame_files(const Request& request) {
  struct Shared {
    std::once_flag once;
    std::optional<FrameFiles> files;
  };
  auto& shared = request.workbench.shared<Shared>();
  std::call_once(shared.once, [&] {
    shared.files.emplace([&folder = request.workbench.folder](const Path& file) {
      std::ignore = folder.resolve(file);
    });
  });
  return *shared.files;
}

Json runs_of(const Mask& mask) {
  Json runs = Json::array();
  for (const auto& [y, begin, end] : mask) runs.push_back({y, begin, end});
  return runs;
}

Json describe(const DrawnObject& object) {
  const Annotation& outline = object.outline;
  Json polygons = Json::array();
  for (const Polygon& ring : outline.polygons) {
    Json& corners = polygons.emplace_back(Json::array());
    for (const auto& [x, y] : ring) corners.push_back({{"x", x}, {"y", y}});
  }
  Json json{{"name", object.name},
            {"id", object.id},
            {"label", object.label},
            {"status", object.status},
            {"box", outline.box},
            {"polygons", polygons},
            {"mask", runs_of(outline.mask)},
            {"keypoints", outline.keypoints},
            {"track", object.track},
            {"sightings", object.sightings}};
  if (outline.score) json["score"] = *outline.score;
  if (const auto& shape = object.shape) {
    json["measured"] = {shape->x_px,     shape->y_px,     shape->area_px,
                        shape->major_px, shape->minor_px, shape->angle_deg};
  }
  return json;
}

DrawnObject object_from(const Json& json) {
  DrawnObject object{.name = json.at("name"),
                     .label = json.value("label", ""),
                     .status = json.value("status", "validated")};
  Annotation& outline = object.outline;
  outline.box = json.value("box", Box());
  outline.keypoints = json.value("keypoints", outline.keypoints);
  for (const Json& corners : json.value("polygons", Json::array())) {
    Polygon& ring = outline.polygons.emplace_back();
    for (const Json& corner : corners)
      ring.emplace_back(corner.at("x").get<double>(), corner.at("y").get<double>());
  }
  for (const Json& run : json.value("mask", Json::array()))
    outline.mask.push_back({run.at(0), run.at(1), run.at(2)});
  if (json.contains("measured")) {
    const Json& numbers = json["measured"];
    object.shape = Shape{numbers.at(0), numbers.at(1), numbers.at(2),
                         numbers.at(3), numbers.at(4), numbers.at(5)};
  }
  return object;
}

Response drawing_response(const Dataset& dataset, RowId frame_id) {
  const Drawing drawing = read_drawing(dataset, frame_id);
  const auto& [sample, frame] = drawing.on;
  Json json{{"id", frame.id},
            {"name", frame.name},
            {"sample", sample.name},
            {"status", frame.status},
            {"width", *frame.width_px},
            {"height", *frame.height_px},
            {"finished", drawing.finished},
            {"rulers", drawing.rulers},
            {"objects", Json::array()}};
  if (sample.pixel_size_um) json["pixel_size_um"] = *sample.pixel_size_um;
  for (const DrawnObject& object : drawing.objects) json["objects"].push_back(describe(object));
  return json_response(json);
}

Response frames(const Request& request) {
  return json_response(
      list_frames_to_draw(Dataset(request.dataset()),
                          {request.find("show").value_or("all"), request.find_integer("around"),
                           request.find_integer("index").value_or(0)}));
}

Response frame(const Request& request) {
  return drawing_response(Dataset(request.dataset()), request.integer("frame"));
}

Response image(const Request& request) {
  const Dataset dataset(request.dataset());
  Response response{frame_for_display(dataset, frame_files(request), request.integer("frame"))};
  response.type = web_image_extension(response.body) == ".png" ? "image/png" : "image/jpeg";
  response.cache = true;
  return response;
}

Response patches(const Request& request) {
  const auto pixels = [&](const char* name) {
    return static_cast<int>(std::clamp<std::int64_t>(request.integer(name), 0, 1 << 29));
  };
  Json masks = Json::array();
  for (const Mask& mask :
       superpixels(decode_image(image(request).body),
                   {pixels("x"), pixels("y"), pixels("width"), pixels("height")}, pixels("size"))) {
    masks.push_back(runs_of(mask));
  }
  return json_response({{"patches", std::move(masks)}});
}

Response edit(const Request& request) {
  const Json body = request.json();
  DrawingEdit change{.frame_id = request.integer("frame"), .person = body.value("person", "")};
  for (const Json& object : body.value("objects", Json::array()))
    change.objects.push_back(object_from(object));
  if (body.contains("rulers")) change.rulers = body["rulers"].get<std::vector<Ruler>>();
  if (body.contains("finished")) change.finished = body["finished"].get<bool>();
  Dataset dataset(request.dataset(), Dataset::Access::kWrite);
  edit_drawing(dataset, frame_files(request), change);
  return drawing_response(dataset, change.frame_id);
}

Response classes(const Request& request) {
  return json_response({{"classes", drawing_classes(Dataset(request.dataset()))}});
}

Response save_class(const Request& request) {
  const Json body = request.json();
  Dataset dataset(request.dataset(), Dataset::Access::kWrite);
  save_drawing_class(dataset, body.at("name"), body.at("keypoint_names"));
  return json_response({{"classes", drawing_classes(dataset)}});
}

Response track(const Request& request) {
  return json_response(
      {{"sightings", track_of(Dataset(request.dataset()), request.text("object"))}});
}

Response edit_tracks(const Request& request) {
  const Json body = request.json();
  Dataset dataset(request.dataset(), Dataset::Access::kWrite);
  const auto name = [](const Json& text) { return text.get<std::string>(); };
  const TrackGroups before =
      body.contains("split") ? split_track(dataset, name(body["split"]))
      : body.contains("join")
          ? join_tracks(dataset, name(body["join"].at(0)), name(body["join"].at(1)))
          : regroup_tracks(dataset, body.at("groups").get<TrackGroups>());
  return json_response({{"before", before}});
}

const RouteRegistration registration{
    {"GET /api/draw/frames", frames},       {"GET /api/draw/frame", frame},
    {"POST /api/draw/frame", edit},         {"GET /api/draw/image", image},
    {"GET /api/draw/superpixels", patches}, {"GET /api/draw/classes", classes},
    {"POST /api/draw/classes", save_class}, {"GET /api/draw/track", track},
    {"POST /api/draw/track", edit_tracks}};

}  // namespace
}  // namespace fulmar
