#include "fulmar/jobs/process/frame_plan.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "fulmar/core/text.h"
#include "fulmar/jobs/process/backgrounds.h"
#include "fulmar/store/readings.h"

namespace fulmar {

FramePlan::FramePlan(Dataset& dataset, const SampleRecord& sample, const FrameList& list,
                     Take wanted, std::string settings_recipe)
    : list_(list), settings_recipe_(std::move(settings_recipe)), needed_(list.frames().size()) {
  Transaction transaction(dataset);
  number_frames(dataset, sample.id);
  dataset.execute("UPDATE frames SET volume_l = usable_px * ? WHERE sample_id = ?",
                  frame_volume_l(1, sample.pixel_size_um, sample.path_length_mm), sample.id);
  for (const Take take : list.takes()) {
    for (auto index = std::max(take.begin, wanted.begin); index < std::min(take.end, wanted.end);
         ++index) {
      auto stored = find_frame(dataset, sample.id, list.frames()[index].name());
      needed_[index] = true;
      if (!stored) continue;
      FrameRecord fresh = *stored;
      describe(take, index, fresh);
      needed_[index] = fresh.recipe != stored->recipe || stored->status == "damaged";
      if (fresh.where.time != stored->where.time) fresh.where = {fresh.where.time};
      fresh.recipe = stored->recipe;
      judge_depth(fresh, sample.surface_depth_m);
      save_frame(dataset, fresh);
    }
  }
  transaction.commit();
}

// Stored frames whose files have since been cleared away keep their place among the new ones.
void FramePlan::number_frames(Dataset& dataset, RowId sample_id) {
  std::unordered_map<std::string, RowId> gone;
  for (Query query(dataset, "SELECT name, id FROM frames WHERE sample_id = ?", sample_id);
       query.next();) {
    const auto name = query.get<std::string>();
    query.read(gone[name]);
  }
  for (const ListedFrame& frame : list_.frames()) gone.erase(frame.name());
  std::vector<std::pair<std::string, RowId>> others(gone.begin(), gone.end());
  std::ranges::sort(others, natural_less, &std::pair<std::string, RowId>::first);
  auto other = others.begin();
  std::int64_t position = 0;
  const auto place_other = [&] {
    dataset.execute("UPDATE frames SET position = ? WHERE id = ?", position++, other++->second);
  };
  for (const ListedFrame& frame : list_.frames()) {
    while (other != others.end() && natural_less(other->first, frame.name())) place_other();
    positions_.push_back(position++);
  }
  while (other != others.end()) place_other();
}

std::int64_t FramePlan::needed_count() const { return std::ranges::count(needed_, true); }

void FramePlan::describe(Take take, std::int64_t index, FrameRecord& record) const {
  const ListedFrame& frame = list_.frames()[index];
  std::string ingredients = fmt::format("{} {}", settings_recipe_, frame.stamp);
  for (const std::int64_t key : keyframes_in_take(take, index)) {
    ingredients += fmt::format(" {} {}", list_.frames()[key].name(), list_.frames()[key].stamp);
  }
  record.name = frame.name();
  record.position = positions_[index];
  record.where.time = frame.time;
  record.recipe = sha256(ingredients).substr(0, 16);
}

}  // namespace fulmar
