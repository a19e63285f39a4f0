#include "fulmar/evaluate/splits.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "fulmar/core/parse_time.h"
#include "fulmar/evaluate/folds.h"
#include "fulmar/evaluate/hold_out.h"

namespace fulmar {
namespace {

using enum SplitRole;

constexpr double kInDomainShare = 0.05;
constexpr std::size_t kEnoughToSpareInDomain = 400;

std::string in_words(const GroupKinds& kinds) {
  return kinds.empty() ? "drawn at random"
                       : fmt::format("of other {}s", fmt::join(kinds, "s and "));
}

class Planner {
 public:
  Planner(std::span<const SplitItem> items, const SplitOptions& options, std::uint64_t seed,
          Progress& progress)
      : items_(items), options_(options), progress_(progress), grouper_(items, seed) {}

  SplitPlan plan() {
    const bool later = options_.split == "later" || !options_.test_from.empty();
    const bool follows_given = options_.split == "given" && !later;
    for (const SplitItem& item : items_) {
      const bool validates = follows_given && item.given == "val" && options_.fold.empty();
      roles_.push_back(follows_given && item.given == "test" ? kTest
                       : validates                           ? kValidate
                                                             : kTrain);
    }
    const bool test_is_given = !with(kTest).empty();
    if (!options_.fold.empty()) {
      if (!follows_given) throw UsageError("--fold goes with neither --split nor --test-from");
      test_on_fold();
    } else if (later) {
      test_on_later();
    } else if (!follows_given) {
      hold_out_groups(kTest, options_.test_share, options_.group_by);
    }
    const bool has_own_test = !follows_given || !options_.fold.empty();
    if (with(kValidate).empty() && options_.val_share > 0) {
      hold_out_groups(kValidate, options_.val_share,
                      has_own_test && is_grouped_ ? "auto" : options_.group_by);
      keep_every_class_in_training();
    }
    if (is_grouped_ && (has_own_test || !test_is_given) &&
        with(kTrain).size() >= kEnoughToSpareInDomain) {
      give(kInDomain, pick_at_random(grouper_, with(kTrain), kInDomainShare));
    }
    plan_.copies_left_out = part_copies(grouper_, roles_, progress_);
    for (std::size_t item = 0; item < items_.size(); ++item) {
      plan_.copies += grouper_.copies(true)[item] == item ? 0 : 1;
    }
    if (options_.train_share < 1)
      give(kLeftOut, pick_at_random(grouper_, with(kTrain), 1 - options_.train_share));
    write_record(has_own_test);
    plan_.roles = std::move(roles_);
    return std::move(plan_);
  }

 private:
  [[nodiscard]] ItemList with(SplitRole role) const { return items_with(role, roles_); }

  void give(SplitRole role, const ItemList& list) {
    for (const std::size_t item : list) roles_[item] = role;
  }

  void note_grouping(const GroupKinds& kinds) {
    if (kinds.empty() || is_grouped_) return;
    is_grouped_ = true;
    GroupKinds& known = plan_.record.domain.kinds;
    if (options_.group_by != "auto") known.clear();
    if (std::ranges::count(known, kinds[0]) == 0) known.push_back(kinds[0]);
  }

  void hold_out_groups(SplitRole role, double share, const std::string& group_by) {
    const HeldOut held = hold_out(grouper_, with(kTrain), share, group_by, progress_);
    give(role, held.items);
    note_grouping(held.kinds);
    how_[role] = in_words(held.kinds);
  }

  void test_on_fold() {
    const auto [number, count] = parse_fold(options_.fold);
    give(kLeftOut, with(kTest));
    const Folds folds = make_folds(grouper_, with(kTrain), options_.group_by, count);
    SplitRecord& record = plan_.record;
    record.folds = count.value_or(folds.groups.size());
    if (number > record.folds) throw UsageError("--fold: there are only {} folds", record.folds);
    for (std::size_t group = 0; group < folds.groups.size(); ++group) {
      if (folds.of_group[group] != number - 1) continue;
      const ItemList& members = folds.groups[group].members;
      give(kTest, members);
      if (!count) record.fold_name = group_name(items_[members[0]].origin, folds.kinds[0]);
    }
    note_grouping(folds.kinds);
    how_[kTest] = fmt::format("{}, fold {} of {}", in_words(folds.kinds), number, record.folds);
  }

  void test_on_later() {
    std::vector<UnixTime> times;
    for (const SplitItem& item : items_) {
      if (item.origin.time) times.push_back(*item.origin.time);
    }
    if (times.empty()) throw Error("no image has a time, so there are no later ones to test on");
    if (times.size() < items_.size()) {
      progress_.warn(
          fmt::format("left out {} images that have no time", items_.size() - times.size()));
    }
    const UnixTime start = options_.test_from.empty() ? start_of_latest(times, options_.test_share)
                                                      : parse_time(options_.test_from);
    for (std::size_t item = 0; item < items_.size(); ++item) {
      const auto time = items_[item].origin.time;
      roles_[item] = !time ? kLeftOut : *time < start ? kTrain : kTest;
    }
    if (with(kTrain).empty() || with(kTest).empty()) {
      throw Error("the images run from {} to {}, and cannot be parted at {}",
                  format_time(std::ranges::min(times)), format_time(std::ranges::max(times)),
                  format_time(start));
    }
    note_grouping({"day"});
    how_[kTest] = "from " + format_time(start) + " on";
  }

  void keep_every_class_in_training() {
    const ClassCounts trained = grouper_.count_classes(with(kTrain));
    for (const std::size_t item : with(kValidate)) {
      if (!trained.contains(items_[item].class_index)) roles_[item] = kTrain;
    }
  }

  [[nodiscard]] std::vector<std::uint64_t> fingerprints(SplitRole role) const {
    std::vector<std::uint64_t> sorted;
    for (const std::size_t item : with(role)) sorted.push_back(items_[item].signature.fingerprint);
    std::ranges::sort(sorted);
    return sorted;
  }

  void write_record(bool has_own_test) {
    SplitRecord& record = plan_.record;
    record.trained = fingerprints(kTrain);
    record.in_domain = fingerprints(kInDomain);
    if (has_own_test) record.tested = fingerprints(kTest);
    // Whatever the share, the same images are then scored.
    const bool is_unsplit = std::ranges::all_of(
        items_, [](const SplitItem& item) { return item.given.empty() || item.given == "train"; });
    if (!has_own_test && is_unsplit && options_.train_share < 1)
      record.tested = fingerprints(kValidate);
    for (const std::size_t item : with(kTrain)) record.domain.add(items_[item].origin);

    record.summary = fmt::format("{} images to train on", record.trained.size());
    const auto mention = [&](std::size_t count, const std::string& words) {
      if (count > 0) record.summary += fmt::format("; {} {}", count, words);
    };
    mention(with(kValidate).size(), fmt::format("to validate ({})", how_[kValidate]));
    mention(with(kTest).size(), fmt::format("to test ({})", how_[kTest]));
    mention(record.in_domain.size(), "for an in-domain score");
    mention(plan_.copies_left_out, "left out as copies of held-out images");
    progress_.note(record.summary);

    const ItemList validation = with(kValidate);
    const std::size_t familiar = std::ranges::count_if(validation, [&](std::size_t item) {
      return record.domain.contains(items_[item].origin).value_or(false);
    });
    if (!is_grouped_ && options_.group_by == "auto" && 2 * familiar > validation.size() &&
        record.domain.groups.size() > record.domain.kinds.size()) {
      progress_.note(
          "Held-out images share samples or days with the training images. For the scores to "
          "expect on new ones, use --split new or --split later");
    }
  }

  std::span<const SplitItem> items_;
  const SplitOptions& options_;
  Progress& progress_;
  ImageGrouper grouper_;
  std::vector<SplitRole> roles_;
  std::map<SplitRole, std::string> how_ = {{kValidate, "as given"}, {kTest, "as given"}};
  bool is_grouped_ = false;
  SplitPlan plan_;
};

}  // namespace

void SplitOptions::declare(Settings& settings) {
  settings
      .add("split", split,
           "given: follow train, val and test where the data has them. new: hold out other "
           "samples, days and places. later: test on the latest dates")
      .choices({"given", "new", "later"});
  settings.add("test-from", test_from, "Train on earlier images, and test on those from this date")
      .unit("ISO 8601");
  settings.add("group-by", group_by, "What a split keeps apart; auto takes sample, day and place")
      .choices({"auto", "sample", "place", "year", "month", "day", "hour", "minute", "none"});
  settings.add("val-share", val_share, "Held out to validate, unless the data has a val split")
      .range(0, 0.5);
  settings.add("test-share", test_share, "Held out to test, with --split new or later")
      .range(0.01, 0.9);
  settings.add("train-share", train_share, "Use only this share of each class's training images")
      .range(0.001, 1);
  settings.add("fold", fold, "Test on one fold, such as 2/5; 2/groups leaves out a single group");
}

SplitPlan plan_split(std::span<const SplitItem> items, const SplitOptions& options,
                     std::uint64_t seed, Progress& progress) {
  return Planner(items, options, seed, progress).plan();
}

}  // namespace fulmar
