#include "fulmar/jobs/drift_seeds.h"

#include "testing/testing.h"

namespace fulmar {
namespace {

// The camera spent nine frames at 5 m, with one object in each, and one at 21 m, with three.
TEST(DriftSeeds, FollowTheConcentrationAndNotTheTimeSpent) {
  const testing::TemporaryFolder folder;
  const Path file = folder.path() / "d.fulmar";
  {
    Dataset dataset(file, Dataset::Access::kCreate);
    dataset.execute("INSERT INTO samples (id, name, subsample_fraction) VALUES (1, 'dive', 1)");
    for (int frame = 1; frame <= 10; ++frame) {
      dataset.execute(
          "INSERT INTO frames (id, sample_id, name, position, time, status, volume_l, depth_m, "
          "latitude, longitude) VALUES (?1, 1, ?1, ?1, ?1, 'ok', 0.5, ?, 63, 10)",
          frame, frame < 10 ? 5 : 21);
    }
    for (int object = 1; object <= 12; ++object) {
      dataset.execute("INSERT INTO objects (name, sample_id, frame_id) VALUES (?, 1, ?)", object,
                      std::min(object, 10));
    }
  }
  Progress progress;
  const auto starts = seed_from_dataset(file, {}, 400, 0, progress);
  ASSERT_EQ(starts.size(), 400);
  EXPECT_EQ(std::ranges::count(starts, 21, &ParticleStart::depth_m), 300);
  EXPECT_EQ(starts.front().per_l, 2);
  EXPECT_EQ(starts.back().per_l, 6);
  EXPECT_EQ(starts.back().time, 10);
}

}  // namespace
}  // namespace fulmar
