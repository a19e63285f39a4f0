#include "fulmar/evaluate/splits.h"

#include "testing/testing.h"

namespace fulmar {
namespace {

TEST(HoldOut, KeepsCopiesTogetherAndEveryClassInTraining) {
  std::vector<int> classes = {2};
  std::vector<std::uint64_t> fingerprints = {1000};
  for (int picture = 0; picture < 100; ++picture) {
    classes.insert(classes.end(), 2, picture < 80 ? 0 : 1);
    fingerprints.insert(fingerprints.end(), 2, picture);
  }
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const std::vector<bool> held = hold_out(classes, fingerprints, 0.5, seed);
    std::vector<int> counts(3);
    for (std::size_t i = 0; i < held.size(); ++i) counts[classes[i]] += held[i] ? 1 : 0;
    EXPECT_EQ(counts, (std::vector{80, 20, 0}));
    for (std::size_t i = 1; i < held.size(); i += 2) EXPECT_EQ(held[i], held[i + 1]);
  }
}

}  // namespace
}  // namespace fulmar
