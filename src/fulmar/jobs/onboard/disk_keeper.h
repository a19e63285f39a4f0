#pragma once

#include <optional>

#include "fulmar/core/settings.h"
#include "fulmar/store/dataset.h"

namespace fulmar {

struct DiskOptions {
  std::optional<double> budget_gb;
  double reserve_gb = 1;

  void declare(Settings& settings);
  // A small budget keeps a fifth of itself free.
  [[nodiscard]] double reserve_bytes() const;
  // What may still be written in `folder`, with `used_bytes` of the budget gone.
  [[nodiscard]] double room_bytes(const Path& folder, double used_bytes) const;
};

// What there is room to write, from most to least.
enum class DiskLevel { kEverything, kFewerRawFrames, kNoCrops, kNoRecords };

// Keeps the reserve free by deleting raw frames, and says what to give up when none are left.
//
// Frames go in bursts, since a background needs neighbours, and in the bit-reversed order of the
// bursts' numbers. So what is kept is spread evenly over the mission, however long that turns out
// to be, and has nothing to do with what the frames show.
class DiskKeeper {
 public:
  static constexpr std::int64_t kBurstFrames = 50;

  DiskKeeper(Dataset& dataset, DiskOptions options, Path frames_folder);

  // Puts a recorded frame's file among those that may go. Call it within a Transaction.
  void keep(const Path& file, std::int64_t position);
  // For a frame that could not be recorded: its file stays only if there is room.
  void abandon(const Path& file) const;
  // False for a frame that would be the next to go.
  [[nodiscard]] bool would_keep(std::int64_t position) const;

  DiskLevel make_room();

 private:
  [[nodiscard]] double room_bytes(const Path& folder) const;
  void delete_raw_frames(double bytes);

  Dataset& dataset_;
  DiskOptions options_;
  Path frames_folder_;
  double raw_bytes_;
  std::optional<std::int64_t> last_rank_deleted_;
};

}  // namespace fulmar
