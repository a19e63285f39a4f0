#include "fulmar/jobs/report/gallery.h"

#include "fulmar/jobs/report/page.h"
#include "fulmar/store/crops.h"
#include "fulmar/store/pictures.h"

namespace fulmar {
namespace {

constexpr std::size_t kPicksPerLabel = 48;
constexpr std::size_t kBudgetBytes = 2'000'000;
constexpr double kLongestSidePx = 256;  // Larger crops lose detail, and are still shown at scale.

}  // namespace

cv::Mat thumbnail(const Crop& crop, double longest_side_px) {
  return shrunk_to(flat_fielded(crop), longest_side_px);
}

void Gallery::offer(int label, const Dataset& dataset, const SelectedObject& object) {
  auto& picks = picks_[label];
  const std::uint64_t lot = random_();
  if (picks.size() == kPicksPerLabel && lot > picks.rbegin()->first) return;
  constexpr std::string_view kHasPixels =
      "SELECT 1 FROM crops WHERE object_id = ? UNION ALL SELECT 1 FROM frame_images WHERE frame_id "
      "= ?";
  if (!dataset.value<int>(kHasPixels, object.id, object.frame_id)) return;
  picks[lot] = {&dataset,        object.id,           object.name,
                object.status,   object.score,        object.sample->pixel_size_um,
                object.esd_um(), object.where.depth_m};
  if (picks.size() > kPicksPerLabel) picks.erase(std::prev(picks.end()));
}

std::string Gallery::json(const Survey& survey, std::span<const int> labels) const {
  ReportTable table;
  table.columns({"label", "id", "status", "score", "pixel_size_um", "esd_um", "depth_m", "width_px",
                 "height_px", "url"});
  for (const int label : labels) {
    if (!picks_.contains(label)) continue;
    std::size_t bytes = 0;
    for (const auto& [lot, pick] : picks_.at(label)) {
      if (bytes > kBudgetBytes / labels.size()) break;
      const std::optional<Crop> crop = read_crop(*pick.dataset, pick.id);
      if (!crop) continue;
      const std::string url = image_url(thumbnail(*crop, kLongestSidePx));
      bytes += url.size();
      table.row({survey.labels()[label], pick.name, pick.status, pick.score, pick.pixel_size_um,
                 pick.esd_um, pick.depth_m, crop->pixels.cols, crop->pixels.rows, url});
    }
  }
  return table.json();
}

}  // namespace fulmar
