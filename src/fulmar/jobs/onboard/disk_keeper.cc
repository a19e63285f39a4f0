#include "fulmar/jobs/onboard/disk_keeper.h"

#include <cmath>

#include "fulmar/core/error.h"

namespace fulmar {
namespace {

namespace fs = std::filesystem;

constexpr double kBytesPerGb = 1e9;

std::int64_t rank_of(std::int64_t position) {
  const std::int64_t burst = position / DiskKeeper::kBurstFrames;
  std::int64_t reversed = 0;
  for (int bit = 0; bit < 32; ++bit) reversed = reversed << 1 | (burst >> bit & 1);
  return reversed;
}

std::int64_t size_of(const Path& file) {
  std::error_code absent;
  const auto size = fs::file_size(file, absent);
  return absent ? 0 : size;
}

}  // namespace

void DiskOptions::declare(Settings& settings) {
  settings.add("disk-budget", budget_gb, "The most for dataset and raw frames. Default: the disk")
      .unit("GB")
      .range(0.001, 1e6);
  settings.add("disk-reserve", reserve_gb, "Raw frames are deleted to keep this much free")
      .unit("GB")
      .range(0.001, 1e6);
}

double DiskOptions::reserve_bytes() const {
  return kBytesPerGb * std::min(reserve_gb, budget_gb.value_or(INFINITY) / 5);
}

double DiskOptions::room_bytes(const Path& folder, double used_bytes) const {
  std::error_code unknown;  // Then `available` is huge, and a write will tell.
  return std::min<double>(fs::space(folder, unknown).available,
                          kBytesPerGb * budget_gb.value_or(INFINITY) - used_bytes);
}

DiskKeeper::DiskKeeper(Dataset& dataset, DiskOptions options, Path frames_folder)
    : dataset_(dataset),
      options_(options),
      frames_folder_(std::move(frames_folder)),
      raw_bytes_(*dataset.value<double>("SELECT total(size_bytes) FROM raw_frames")) {}

void DiskKeeper::keep(const Path& file, std::int64_t position) {
  const std::string name = file.filename();
  // A camera whose clock or counter went back writes over its earlier files.
  raw_bytes_ -=
      dataset_.value<double>("SELECT size_bytes FROM raw_frames WHERE file = ?", name).value_or(0);
  const std::int64_t size = size_of(file);
  dataset_.execute("REPLACE INTO raw_frames VALUES (?, ?, ?)", name, rank_of(position), size);
  raw_bytes_ += size;
}

void DiskKeeper::abandon(const Path& file) const {
  std::error_code already_gone;
  if (room_bytes(frames_folder_) < options_.reserve_bytes()) fs::remove(file, already_gone);
}

bool DiskKeeper::would_keep(std::int64_t position) const {
  return !last_rank_deleted_ || rank_of(position) < *last_rank_deleted_ ||
         room_bytes(frames_folder_) > 1.5 * options_.reserve_bytes();
}

double DiskKeeper::room_bytes(const Path& folder) const {
  // The file's own size lags behind, by what is still in the write-ahead log.
  const double dataset_bytes = *dataset_.value<double>(
      "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size");
  return options_.room_bytes(folder, raw_bytes_ + dataset_bytes);
}

// The files go first: on a disk that is quite full, that is what lets their rows go.
void DiskKeeper::delete_raw_frames(double bytes) {
  std::vector<std::string> deleted;
  double freed = 0;
  for (Query query(dataset_, "SELECT file, rank, size_bytes FROM raw_frames ORDER BY rank DESC");
       freed < bytes && query.next();) {
    std::error_code already_gone;
    fs::remove(frames_folder_ / deleted.emplace_back(query.get<std::string>()), already_gone);
    query.read(last_rank_deleted_);
    freed += query.get<double>();
  }
  if (deleted.empty()) return;
  Transaction transaction(dataset_);
  for (const std::string& name : deleted) {
    dataset_.execute("DELETE FROM raw_frames WHERE file = ?", name);
  }
  transaction.commit();
  raw_bytes_ -= freed;
}

DiskLevel DiskKeeper::make_room() {
  const double reserve = options_.reserve_bytes();
  if (const double room = room_bytes(frames_folder_); room < reserve) {
    delete_raw_frames(reserve - room);
  }
  const double room = room_bytes(fs::absolute(dataset_.file()).parent_path());
  if (room < reserve / 8) return DiskLevel::kNoRecords;
  if (room < reserve / 2) return DiskLevel::kNoCrops;
  return last_rank_deleted_ ? DiskLevel::kFewerRawFrames : DiskLevel::kEverything;
}

}  // namespace fulmar
