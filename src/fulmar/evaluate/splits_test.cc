#include "fulmar/evaluate/splits.h"

#include <algorithm>
#include <map>
#include <opencv2/imgproc.hpp>
#include <set>

#include "fulmar/core/random.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

using enum SplitRole;
constexpr double kDay = 86400;

// Unrelated pictures of three classes, the last one rare.
std::vector<SplitItem> pictures(int count) {
  Random random(1);
  std::vector<SplitItem> items(count);
  for (int i = 0; i < count; ++i) {
    items[i].class_index = i % 20 == 0 ? 2 : i % 2;
    items[i].signature.fingerprint = random();
    for (std::int8_t& value : items[i].signature.pattern) value = random.normal(0, 20);
  }
  return items;
}

SplitPlan plan_of(const std::vector<SplitItem>& items, const SplitOptions& options = {},
                  std::uint64_t seed = 0) {
  Progress silent;
  return plan_split(items, options, seed, silent);
}

void expect_apart(const std::vector<SplitItem>& items, const SplitPlan& plan, const char* kind) {
  std::map<std::string, SplitRole> sides;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (plan.roles[i] == kLeftOut) continue;
    const SplitRole side = plan.roles[i] == kInDomain ? kTrain : plan.roles[i];
    ASSERT_EQ(sides.try_emplace(group_name(items[i].origin, kind), side).first->second, side);
  }
  EXPECT_GE(std::ranges::count(plan.roles, kValidate), items.size() / 30);
  EXPECT_GE(std::ranges::count(plan.roles, kTrain), items.size() / 2);
}

TEST(Splits, WithoutGroupsEachClassGivesItsShare) {
  std::vector<SplitItem> items = pictures(200);
  items[1].class_index = 3;
  const SplitPlan plan = plan_of(items);
  std::vector<int> counts(4);
  for (int i = 0; i < 200; ++i) counts[items[i].class_index] += plan.roles[i] == kValidate ? 1 : 0;
  EXPECT_EQ(counts, (std::vector{9, 10, 1, 0}));
  std::ranges::reverse(items);
  EXPECT_EQ(plan_of(items).record.trained, plan.record.trained);
}

TEST(Splits, SamplesDaysAndPlacesStayApart) {
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    std::vector<SplitItem> items = pictures(900);
    for (int i = 0; i < 900; ++i) {
      const int sample = i / 20;
      const int day = sample / 2;
      const int place = sample / 4;
      items[i].origin = {day * kDay, GeoPoint{60, 0.1 * place}, std::to_string(sample)};
    }
    const SplitPlan plan = plan_of(items, {.split = "new"}, seed);
    for (const char* kind : {"sample", "day", "place"}) expect_apart(items, plan, kind);
    const Domain domain = split_record_from_json(to_json(plan.record)).domain;
    for (int i = 0; i < 900; ++i) {
      EXPECT_EQ(domain.contains(items[i].origin), plan.roles[i] <= kInDomain);
    }
    EXPECT_FALSE(plan.record.in_domain.empty());
  }
}

TEST(Splits, OneDiveIsSplitByTime) {
  std::vector<SplitItem> items = pictures(300);
  for (int i = 0; i < 300; ++i) items[i].origin = {4.0 * i, GeoPoint{60, 1e-4 * i}, "dive"};
  expect_apart(items, plan_of(items), "minute");
}

TEST(Splits, ClassesFromSamplesOfTheirOwnAreAllLearnt) {
  std::vector<SplitItem> items = pictures(200);
  for (SplitItem& item : items) item.origin.sample = std::to_string(item.class_index);
  EXPECT_EQ(std::ranges::count(plan_of(items).roles, kValidate), 20);
}

TEST(Splits, OneClassIsNeverHeldOutAlone) {
  const auto two_classes = [](int first, int second) {
    std::vector<SplitItem> items = pictures(first + second);
    for (int i = 0; i < first + second; ++i) items[i].class_index = i < first ? 0 : 1;
    return items;
  };
  const auto expect_both = [](const std::vector<SplitItem>& items, const char* why) {
    for (std::uint64_t seed = 0; seed < 5; ++seed) {
      const SplitPlan plan = plan_of(items, {}, seed);
      std::map<SplitRole, std::set<int>> classes;
      for (std::size_t i = 0; i < items.size(); ++i) {
        classes[plan.roles[i]].insert(items[i].class_index);
      }
      EXPECT_EQ(classes[kValidate].size(), 2) << why;
      EXPECT_EQ(classes[kTrain].size(), 2) << why;
    }
  };
  expect_both(two_classes(20, 4), "a class whose share rounds to none");

  std::vector<SplitItem> items = two_classes(60, 20);
  for (int i = 60; i < 80; ++i) items[i].signature.pattern = items[79].signature.pattern;
  expect_both(items, "a class of near-copies");
  EXPECT_EQ(std::ranges::count(plan_of(items).roles, kValidate), 8);

  items = two_classes(30, 30);
  for (int i = 0; i < 60; ++i) items[i].origin.sample = std::to_string(i / 10);
  expect_both(items, "three samples of each class");
  expect_apart(items, plan_of(items), "sample");

  for (int i = 30; i < 60; ++i) items[i].origin.sample = "one";
  expect_both(items, "a class from a single sample");
}

TEST(Splits, LaterDatesAreTested) {
  std::vector<SplitItem> items = pictures(300);
  EXPECT_CONTAINS(testing::error_of([&] { plan_of(items, {.split = "later"}); }), "has a time");
  for (int i = 0; i < 300; ++i) items[i].origin.time = i * kDay / 10;
  for (const auto& [from, first] : {std::pair("", 240), std::pair("1970-01-21", 200)}) {
    const SplitPlan plan = plan_of(items, {.split = "later", .test_from = from});
    for (int i = 0; i < 300; ++i) EXPECT_EQ(plan.roles[i] == kTest, i >= first);
    expect_apart(items, plan, "day");
  }
}

TEST(Splits, EveryImageIsTestedInOneFold) {
  std::vector<SplitItem> items = pictures(280);
  for (int i = 0; i < 280; ++i) items[i].origin.sample = std::to_string(i / 40);
  for (const auto& [kind, folds] : {std::pair("3", 3), std::pair("groups", 7)}) {
    std::vector<int> tested(280);
    for (int fold = 1; fold <= folds; ++fold) {
      const SplitPlan plan = plan_of(items, {.fold = fmt::format("{}/{}", fold, kind)});
      EXPECT_EQ(plan.record.folds, folds);
      for (int i = 0; i < 280; ++i) {
        tested[i] += plan.roles[i] == kTest ? 1 : 0;
        EXPECT_EQ(plan.roles[i], plan.roles[i / 40 * 40]);
      }
    }
    EXPECT_EQ(tested, std::vector(280, 1));
  }
  EXPECT_CONTAINS(testing::error_of([&] { plan_of(items, {.fold = "x"}); }), "2/5");
}

TEST(Splits, CopiesNeverStraddle) {
  cv::RNG random(1);
  std::vector<SplitItem> items;
  for (int picture = 0; picture < 100; ++picture) {
    cv::Mat1b coarse(9, 12);
    random.fill(coarse, cv::RNG::UNIFORM, 0, 200);
    cv::Mat image;
    cv::resize(coarse, image, {}, 8, 8);
    cv::Mat copy = image * 1.1 + 10;
    cv::resize(copy, copy, {}, 0.6, 0.6, cv::INTER_AREA);
    if (picture % 4 < 3) cv::flip(copy, copy, picture % 4 - 1);
    if (picture % 3 == 0) copy = copy.t();
    for (const cv::Mat& one : {image, copy}) items.push_back({.signature = signature_of(one)});
  }
  const SplitPlan own = plan_of(items, {.val_share = 0.4});
  EXPECT_EQ(own.copies, 100);
  EXPECT_EQ(std::ranges::count(own.roles, kValidate), 80);
  for (int i = 0; i < 200; i += 2) EXPECT_EQ(own.roles[i], own.roles[i + 1]);

  for (int i = 0; i < 40; i += 2) items[i].given = "test";
  const SplitPlan given = plan_of(items);
  for (int i = 0; i < 200; i += 2) EXPECT_EQ(given.roles[i + 1] == kLeftOut, i < 40);
}

TEST(Origins, AreReadFromNames) {
  const auto day = [](const char* name) { return group_name(origin_in_name(name), "day"); };
  EXPECT_EQ(day("a/SPC-EAWAG-0P5X-1526947464531326-1089318119146-002549.jpeg"), "day 2018-05-22");
  EXPECT_EQ(day("D20130526T095207_IFCB013_00007.png"), "day 2013-05-26");
  EXPECT_EQ(day("net_2021-03-04_17.png"), "day 2021-03-04");
  EXPECT_EQ(day("20210304.png"), "");
  EXPECT_EQ(origin_in_name("Slide-A2_017.tif").sample, "slidea2");
  EXPECT_EQ(origin_in_name("parasite3.tif").sample, "");
  EXPECT_EQ(origin_in_name("IMG_84_MOV-3_jpg.rf.ace3.jpg").sample, "img_84");
  EXPECT_EQ(origin_in_name("7_jpg.rf.ab.jpg").individual,
            origin_in_name("7_jpg.rf.c.jpg").individual);
}

TEST(SplitRecord, SurvivesFuzzing) {
  testing::fuzz({to_json(plan_of(pictures(5)).record)}, 300,
                [](const std::string& text) { std::ignore = split_record_from_json(text); });
}

}  // namespace
}  // namespace fulmar
