#include "fulmar/formats/frames/frame_list.h"

#include <algorithm>
#include <set>

#include "fulmar/core/random.h"
#include "fulmar/formats/frames/frame_file.h"
#include "fulmar/store/crops.h"

namespace fulmar {
namespace {

namespace fs = std::filesystem;

std::uint64_t stamp_of(const Path& file) {
  std::error_code unreadable;  // It shows when the frame is read.
  return Random(fs::file_size(file, unreadable),
                fs::last_write_time(file, unreadable).time_since_epoch().count())();
}

std::string_view folder_of(const ListedFrame& frame) {
  return std::string_view(frame.file).substr(0, frame.file.rfind('/') + 1);
}

// Converters leave pictures beside the raw frames. Counting both would double the sightings.
std::vector<const Path*> without_copies(const std::vector<Path>& files, Progress& progress) {
  std::vector<const Path*> kept;
  std::set<std::string> stems;
  const auto take = [&](bool raw) {
    for (const Path& file : files) {
      if ((extension_of(file).find("silc") != std::string::npos) != raw) continue;
      if (stems.insert(Path(file).replace_extension()).second) kept.push_back(&file);
    }
  };
  take(true);
  take(false);
  if (kept.size() < files.size()) {
    progress.note(fmt::format("passed over {} files that are other frames in a second format",
                              files.size() - kept.size()));
  }
  std::ranges::sort(kept, natural_less, &Path::native);
  return kept;
}

}  // namespace

std::string ListedFrame::name() const { return page < 0 ? file : fmt::format("{}#{}", file, page); }

FrameList::FrameList(Path folder, const std::vector<Path>& files, const FrameClock& clock,
                     Progress& progress)
    : folder_(std::move(folder)) {
  for (const Path* file : without_copies(files, progress)) add_file(*file, clock, progress);
  for (ListedFrame& frame : frames_) {
    if (frame.time) *frame.time += clock.offset_s;
  }
  std::ranges::stable_sort(frames_, {}, [](const ListedFrame& frame) {
    const bool in_reel = frame.page >= 0;
    return std::tuple(folder_of(frame), in_reel, in_reel ? 0 : frame.time.value_or(INFINITY));
  });
}

void FrameList::add_file(const Path& file, const FrameClock& clock, Progress& progress) {
  ListedFrame frame{.file = file.lexically_relative(folder_),
                    .time = time_in_name(file.filename().string()),
                    .stamp = stamp_of(file)};
  Reel::Length length;
  if (is_video_file(file) || is_tiff_file(file)) length = open_reel(file)->measure();
  if (length.declared_frames > 1.02 * length.frames + 2) {
    progress.warn(fmt::format("{}: is cut short, with {} of {} frames", file.string(),
                              length.frames, length.declared_frames));
  }
  const double frames_per_s = clock.frames_per_s.value_or(length.frames_per_s);
  std::optional<UnixTime> start = frame.time;
  if (!start && frames_per_s > 0) start = clock.start.value_or(0) + frames_.size() / frames_per_s;
  const bool is_reel = length.frames > 1 || is_video_file(file);
  for (std::int64_t page = 0; page < std::max<std::int64_t>(length.frames, 1); ++page) {
    frame.page = is_reel ? page : -1;
    frame.time = start && frames_per_s > 0 ? *start + page / frames_per_s : start;
    frames_.push_back(frame);
  }
}

std::vector<Take> FrameList::takes() const {
  constexpr std::int64_t kShortestTake = 16;
  const auto pause_s = [&](std::int64_t index) {
    const auto& before = frames_[index - 1].time;
    return before && frames_[index].time ? *frames_[index].time - *before : 0;
  };
  std::vector<Take> takes;
  const auto count = std::ssize(frames_);
  for (std::int64_t index = 0; index < count; ++index) {
    const bool starts =
        index == 0 || frames_[index].page == 0 ||
        folder_of(frames_[index]) != folder_of(frames_[index - 1]) ||
        (index - takes.back().begin >= kShortestTake && count - index >= kShortestTake &&
         pause_s(index) > std::max(60.0, 50 * pause_s(index - 1)));
    if (starts) takes.push_back({index});
    takes.back().end = index + 1;
  }
  return takes;
}

void FrameList::read(std::int64_t index, cv::Mat& frame) {
  const ListedFrame& listed = frames_[index];
  if (listed.page < 0) {
    read_frame_file(path(index), frame);
    return;
  }
  if (index != latest_index_) {
    if (listed.file != reel_file_) reel_ = open_reel(path(index));
    reel_file_ = listed.file;
    try {
      const cv::Mat decoded = reel_->read(listed.page);
      if (decoded.empty()) throw Error("it cannot be decoded");
      latest_ = from_opencv_order(decoded);
    } catch (const Error& error) {
      throw FileError(path(index), "frame {}: {}", listed.page, error.what());
    }
    latest_index_ = index;
  }
  frame = latest_;
}

std::vector<Path> find_frame_files(const Path& folder) {
  std::vector<Path> files = list_files(folder);
  std::erase_if(files,
                [](const Path& file) { return !is_frame_file(file) && !is_video_file(file); });
  const auto is_deeper = [&](const Path& file) {
    return file.lexically_relative(folder).has_parent_path();
  };
  if (!std::ranges::all_of(files, is_deeper)) std::erase_if(files, is_deeper);
  return files;
}

}  // namespace fulmar
