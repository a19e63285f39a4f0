// The door onto labelling/labelling.h, for the Sort screen.

#include <sys/stat.h>

#include <opencv2/imgproc.hpp>

#include "fulmar/labelling/growth.h"
#include "fulmar/labelling/labelling.h"
#include "fulmar/store/crops.h"
#include "server/route.h"

namespace fulmar {

using Json = CheckedJson;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(GalleryItem, id, name, label, status, person,
                                                  labelled_at, inferred, predicted, score, novelty,
                                                  likeness, tags, predicted_tags, cluster, sample,
                                                  frame_id, time, depth_m, esd_px, pixel_size_um,
                                                  width_px, height_px)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(GalleryPage, items, total, loading)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(LabelCounts, taxon_id, parent_id, label,
                                                  validated, dubious, predicted, other)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(ClusterSummary, id, objects, unlabelled, rejected,
                                                  label, examples)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(LabellingOverview, objects, labelled, unknown,
                                                  random_drawn, random_waiting, clusters,
                                                  has_embeddings, has_layout, samples, tags)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(GrowthSuggestion, label, candidates, clear)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(LabelAction, id, time, person, summary, objects,
                                                  undoes, undone)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(ObjectEvent, time, person, label, status, picked,
                                                  is_tag, inferred, by_undo, action_id)

namespace {

constexpr int kMostItems = 2000;
constexpr std::size_t kMostMapPoints = 30'000;
constexpr double kIdleSeconds = 10;  // A tab that is on show asks every other second.

// An open dataset holds its objects in memory, so one that nobody looks at makes room for the next.
class OpenDatasets {
 public:
  std::shared_ptr<Labelling> open(const Path& file) {
    struct stat status{};
    stat(file.c_str(), &status);
    const std::scoped_lock lock(mutex_);
    std::erase_if(open_, [&](const auto& each) {
      const auto& [path, entry] = each;
      return path == file ? entry.inode != status.st_ino : now() - entry.used > kIdleSeconds;
    });
    if (!open_.contains(file)) {
      open_.emplace(file, Entry{std::make_shared<Labelling>(file), status.st_ino});
    }
    Entry& entry = open_.at(file);
    entry.used = now();
    return entry.labelling;
  }

 private:
  struct Entry {
    std::shared_ptr<Labelling> labelling;
    ino_t inode = 0;  // Another one means that the file has been replaced.
    UnixTime used = 0;
  };

  std::mutex mutex_;
  std::map<Path, Entry> open_;
};

std::shared_ptr<Labelling> labelling(const Request& request) {
  return request.workbench.shared<OpenDatasets>().open(request.dataset());
}

std::vector<RowId> ids_in(const Json& body, const char* key) {
  return body.value(key, std::vector<RowId>());
}

GalleryQuery query_in(const Request& request) {
  Json values = request.json();
  GalleryQuery query{.ids = ids_in(values, "ids"), .like = ids_in(values, "like")};
  values.erase("ids");
  values.erase("like");
  Settings settings;
  query.declare(settings);
  assign_settings(settings, values, request.workbench.folder);
  return query;
}

Response revision(const Request& request) {
  return json_response({{"revision", labelling(request)->revision()}});
}

Response overview(const Request& request) { return json_response(labelling(request)->overview()); }

Response gallery(const Request& request) {
  const GalleryQuery query = query_in(request);
  if (query.limit > kMostItems) throw UsageError("a page holds {} objects at most", kMostItems);
  return json_response(labelling(request)->page(query));
}

Response ids(const Request& request) {
  return json_response({{"ids", labelling(request)->ids(query_in(request))}});
}

Response counts(const Request& request) {
  return json_response({{"labels", labelling(request)->counts(query_in(request))}});
}

Response map(const Request& request) {
  std::string text = R"({"points":[)";
  for (const LayoutPoint& point : labelling(request)->map(query_in(request), kMostMapPoints)) {
    text += fmt::format("{}[{},{:.4f},{:.4f},{},{:d}]", text.ends_with('[') ? "" : ",", point.id,
                        point.x, point.y, point.taxon_id, point.by_person);
  }
  return {text + "]}"};
}

Response clusters(const Request& request) {
  return json_response({{"clusters", labelling(request)->clusters()}});
}

Response suggestions(const Request& request) {
  return json_response({{"labels", labelling(request)->suggestions()}});
}

Response actions(const Request& request) {
  constexpr int kListed = 50;
  return json_response(
      {{"actions", labelling(request)->actions(kListed, request.find_integer("before"))}});
}

Response history(const Request& request) {
  return json_response({{"events", labelling(request)->history(request.integer("id"))}});
}

Response label(const Request& request) {
  const Json body = request.json();
  std::vector<LabelEdit> edits;
  for (const Json& each : body.value("edits", Json::array({body}))) {
    LabelEdit edit{ids_in(each, "objects"), ids_in(each, "inferred"), each.value("label", "")};
    edit.status = each.value("status", edit.status);
    edit.picked = each.value("picked", edit.picked);
    edits.push_back(std::move(edit));
  }
  return json_response(labelling(request)->label_each(body.value("person", ""), edits));
}

Response tag(const Request& request) {
  const Json body = request.json();
  const Json present = body.value("present", Json(true));
  const TagEdit edit{ids_in(body, "objects"), body.value("tag", ""),
                     present.is_null() ? std::nullopt : std::optional(present.get<bool>())};
  return json_response(labelling(request)->tag(body.value("person", ""), edit));
}

Response undo(const Request& request) {
  const Json body = request.json();
  const auto action =
      body.contains("action") ? std::optional(body["action"].get<RowId>()) : std::nullopt;
  return json_response(labelling(request)->undo(body.value("person", ""), action));
}

Response redo(const Request& request) {
  return json_response(labelling(request)->redo(request.json().value("person", "")));
}

Response approve(const Request& request) {
  const Json body = request.json();
  return json_response(labelling(request)->approve_cluster(
      body.value("person", ""), body.at("cluster"), body.value("label", ""), ids_in(body, "seen"),
      ids_in(body, "excluded")));
}

Response reject(const Request& request) {
  const Json body = request.json();
  labelling(request)->reject_cluster(body.at("cluster"), body.value("rejected", true));
  return {"{}"};
}

Response growth(const Request& request) {
  const Json body = request.json();
  GrowthSearch search{.pages = body.at("pages")};
  for (const bool fits : body.value("answers", std::vector<bool>())) {
    if (search.next_page()) search.answer(fits);
  }
  return json_response({{"next_page", search.next_page()}, {"fitting", search.fitting}});
}

// A crop as people should see it, shrunk to at most `side` pixels if that is given.
Response crop(const Request& request) {
  const auto stored = read_crop(Dataset(request.dataset()), request.integer("id"));
  if (!stored || stored->pixels.empty()) throw NotFound("this object has no crop");
  cv::Mat picture = flat_fielded(*stored);
  const int longest = std::max(picture.cols, picture.rows);
  if (const auto side = request.find_integer("side"); side && *side > 0 && *side < longest) {
    const auto shrunk = [&](int length) { return std::max<int>(length * *side / longest, 1); };
    cv::resize(picture, picture, {shrunk(picture.cols), shrunk(picture.rows)}, 0, 0,
               cv::INTER_AREA);
  }
  return {encode_png(picture), "image/png", true};
}

const RouteRegistration registration{{"GET /api/revision", revision},
                                     {"GET /api/overview", overview},
                                     {"POST /api/gallery", gallery},
                                     {"POST /api/ids", ids},
                                     {"POST /api/counts", counts},
                                     {"POST /api/layout", map},
                                     {"GET /api/clusters", clusters},
                                     {"GET /api/actions", actions},
                                     {"GET /api/history", history},
                                     {"POST /api/label", label},
                                     {"POST /api/tag", tag},
                                     {"POST /api/undo", undo},
                                     {"POST /api/redo", redo},
                                     {"POST /api/approve", approve},
                                     {"POST /api/reject", reject},
                                     {"POST /api/growth", growth},
                                     {"GET /api/suggestions", suggestions},
                                     {"GET /api/crop", crop}};

}  // namespace
}  // namespace fulmar
