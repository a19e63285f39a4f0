#include "fulmar/jobs/onboard/recorder.h"

#include <sqlite3.h>

#include "fulmar/core/random.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

// An SQLite VFS that knows what a disk would hold if the power went now: each file as of its last
// sync, with any share of the writes since.
class VolatileDisk {
 public:
  using Files = std::map<std::string, std::string>;

  explicit VolatileDisk(std::function<void(VolatileDisk&)> before_each_step)
      : before_each_step_(std::move(before_each_step)), vfs_(*real_) {
    current = this;
    vfs_.zName = "volatile";
    vfs_.xOpen = open;
    vfs_.xDelete = [](sqlite3_vfs*, const char* name, int sync_folder) {
      std::erase_if(current->files_, [&](const auto& file) { return file.first == name; });
      return current->real_->xDelete(current->real_, name, sync_folder);
    };
    sqlite3_vfs_register(&vfs_, 1);
  }
  VolatileDisk(const VolatileDisk&) = delete;
  VolatileDisk& operator=(const VolatileDisk&) = delete;
  ~VolatileDisk() {
    sqlite3_vfs_unregister(&vfs_);
    sqlite3_vfs_register(real_, 1);
  }

  [[nodiscard]] Files after_power_cut(Random& random) const {
    const double share_written = random.chance(0.5) ? 0 : random.uniform();
    Files left;
    for (const auto& [name, file] : files_) {
      std::string& bytes = left[Path(name).filename()] = file.synced;
      for (const auto& [offset, data] : file.unsynced) {
        if (!random.chance(share_written)) continue;
        bytes.resize(std::max(bytes.size(), offset + data.size()));
        bytes.replace(offset, data.size(), data);
      }
    }
    return left;
  }

 private:
  struct File {
    std::string synced;
    std::vector<std::pair<std::size_t, std::string>> unsynced;
  };
  struct Handle {
    std::string name;
    const sqlite3_io_methods* real;
    sqlite3_io_methods watched;
  };

  static int open(sqlite3_vfs* /*vfs*/, const char* name, sqlite3_file* file, int flags, int* out) {
    const int result = current->real_->xOpen(current->real_, name, file, flags, out);
    if (result != SQLITE_OK || name == nullptr) return result;
    Handle& handle = current->handles_[file] = {name, file->pMethods, *file->pMethods};
    handle.watched.xWrite = write;
    handle.watched.xSync = sync;
    file->pMethods = &handle.watched;
    return result;
  }

  static int write(sqlite3_file* file, const void* data, int size, sqlite3_int64 offset) {
    current->before_each_step_(*current);
    const Handle& handle = current->handles_.at(file);
    current->files_[handle.name].unsynced.emplace_back(
        offset, std::string(static_cast<const char*>(data), size));
    return handle.real->xWrite(file, data, size, offset);
  }

  static int sync(sqlite3_file* file, int /*flags*/) {
    current->before_each_step_(*current);
    const std::string& name = current->handles_.at(file).name;
    current->files_[name] = {read_file(name)};
    return SQLITE_OK;
  }

  static inline VolatileDisk* current = nullptr;
  std::function<void(VolatileDisk&)> before_each_step_;
  sqlite3_vfs* real_ = sqlite3_vfs_find(nullptr);
  sqlite3_vfs vfs_;
  std::map<sqlite3_file*, Handle> handles_;
  std::map<std::string, File> files_;
};

// Frame N with one object. Its entry in the journal is one byte, and a checkpoint is all of them.
RecordBatch batch_of_frame(int number) {
  RecordBatch batch{.pilot_state = std::string(number + 1, 'f'), .answers = {{}}};
  SeenFrame& frame = batch.frames.emplace_back(
      left_out({.file = fmt::format("{}.png", number), .position = number}, kStatusOk, ""));
  AnalysedObject& object = frame.analysed.objects.emplace_back();
  object.mask = {{1, 2, 3}};
  object.png = std::string(2000, 'p');
  if (number % 7 == 0) batch.checkpoint = batch.pilot_state;
  (number % 7 == 0 ? batch.journal_before : batch.journal_after) = "f";
  return batch;
}

TEST(Recorder, APowerCutLosesNothingCommittedAndCountsNothingTwice) {
  constexpr int kFrames = 40;
  const testing::TemporaryFolder folder;
  Random random(1);
  std::atomic<int> confirmed = 0;
  std::vector<std::pair<int, VolatileDisk::Files>> cuts;
  {
    const VolatileDisk disk([&](VolatileDisk& state) {
      if (confirmed > 0 && random.chance(0.12))
        cuts.emplace_back(confirmed, state.after_power_cut(random));
    });
    OnboardOptions options{.frames = folder.path(), .disk = {.reserve_gb = 0.001}};
    options.analysis.model = "none";
    const FrameAnalyser analyser(options.analysis);
    Dataset dataset(folder.path() / "dive.fulmar", Dataset::Access::kCreate);
    dataset.execute("PRAGMA wal_autocheckpoint = 60");  // So that cuts fall in checkpoints too.
    SampleRecord sample{.name = "dive"};
    save_sample(dataset, sample);
    Recorder recorder(dataset, sample, options, analyser, {});
    for (; confirmed < kFrames; ++confirmed) {
      recorder.add(batch_of_frame(confirmed));
      while (recorder.take_news().answers.empty())
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
  ASSERT_GE(cuts.size(), 100);
  for (const auto& [confirmed_then, files] : cuts) {
    const testing::TemporaryFolder wreck;
    for (const auto& [name, bytes] : files) wreck.write(name, bytes);
    const Dataset dataset(wreck.path() / "dive.fulmar");
    ASSERT_EQ(dataset.value<std::string>("PRAGMA integrity_check"), "ok");
    const auto frames = *dataset.value<std::size_t>("SELECT count(*) FROM frames");
    EXPECT_GE(frames, confirmed_then);
    EXPECT_EQ(dataset.value<std::size_t>("SELECT count(*) FROM crops"), frames);
    const SavedMission saved = read_saved_mission(dataset);
    EXPECT_EQ(saved.checkpoint.size() + saved.entries.size(), frames);
    EXPECT_EQ(saved.pilot_state.size(), frames);
  }
}

TEST(DiskKeeper, KeepsBurstsSpreadOverTheWholeMission) {
  const testing::TemporaryFolder folder;
  Dataset dataset(folder.path() / "dive.fulmar", Dataset::Access::kCreate);
  dataset.execute("PRAGMA synchronous = OFF");
  DiskKeeper disk(dataset, {.budget_gb = 0.04}, folder.path() / "frames");
  for (int position = 0; position < 32 * DiskKeeper::kBurstFrames; ++position) {
    const Path file = folder.write(fmt::format("frames/{}", position), "");
    std::filesystem::resize_file(file, 100'000);
    disk.keep(file, position);
    if (position % 10 == 9) disk.make_room();
  }
  std::array<int, 4> by_quarter = {};
  for (const Path& file : list_files(folder.path() / "frames"))
    ++by_quarter[std::stoi(file.filename()) / 400];
  for (const int kept : by_quarter) EXPECT_GE(kept, DiskKeeper::kBurstFrames);
  EXPECT_NEAR(list_files(folder.path() / "frames").size(), 310, 10);
}

// A frame takes the longer the more it holds: in a patch, up to five frames' time.
TEST(FrameQueue, WeightsKeepTheConcentrationWhenOverloadComesInPatches) {
  Random random(1);
  constexpr int kFrames = 200'000;
  FrameQueue queue(4);
  std::vector<double> counts;
  int waiting = 0;
  double free_at = 0;
  double all = 0, kept = 0, kept_frames = 0, weighted = 0, weights = 0;
  for (int position = 0; position < kFrames; ++position) {
    for (; waiting > 0 && free_at < position; --waiting) {
      const ArrivedFrame frame = *queue.pop();
      const double count = counts[frame.position];
      free_at = std::max<double>(free_at, frame.position) + 0.2 + count / 4;
      kept += count;
      kept_frames += 1;
      weighted += frame.weight * count;
      weights += frame.weight;
    }
    const double from_centre = (position % 500 - 250) / 30.;
    all += counts.emplace_back(random.poisson(1 + 19 * std::exp(-from_centre * from_centre / 2)));
    if (!queue.push({.arrival_s = 0, .position = position})) ++waiting;
  }
  const double truth = all / kFrames;
  EXPECT_NEAR(weighted / weights / truth, 1, 0.01);
  EXPECT_LT(kept / kept_frames / truth, 0.6);
  fmt::print("{:.0f}% shed; weighted {:.4f} and unweighted {:.4f} of the truth\n",
             100 - 100 * kept_frames / kFrames, weighted / weights / truth,
             kept / kept_frames / truth);
}

}  // namespace
}  // namespace fulmar
