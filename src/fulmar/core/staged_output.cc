// An output is written beside its destination as .part-KIND-MACHINE-PROCESS-COUNT.NAME, where KIND
// is "new", or "over" if it may replace a file. The name tells a later run what a killed one left.
// It keeps its extension, by which some writers choose their format.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>

#include "fulmar/core/error.h"
#include "fulmar/core/files.h"
#include "fulmar/core/staged_names.h"
#include "fulmar/core/text.h"

namespace fulmar {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kNewMark = ".part-new-";
constexpr std::string_view kOverMark = ".part-over-";

const std::string& this_machine() {
  static const std::string digest = [] {
    std::array<char, 256> name{};
    gethostname(name.data(), name.size() - 1);
    return sha256(name.data()).substr(0, 6);
  }();
  return digest;
}

// A killed process keeps its id until it is reaped, which in a container may be never.
bool has_ended(pid_t process) {
  if (kill(process, 0) != 0) return errno == ESRCH;
  std::ifstream status(fmt::format("/proc/{}/status", process));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("State:\tZ")) return true;
  }
  return false;
}

// This program has staged nothing here yet, so its own id is a dead one's, as in a container.
bool is_abandoned(const std::string& name) {
  if (!name.starts_with(kNewMark) && !name.starts_with(kOverMark)) return false;
  const auto fields = split(name, '-');
  if (fields.size() < 5 || fields[2] != this_machine()) return false;
  const auto process = static_cast<pid_t>(std::clamp(parse_number(fields[3]).value_or(1), 1., 1e9));
  return process == getpid() || has_ended(process);
}

// A folder is listed only once, as it may be given a hundred thousand outputs.
void remove_abandoned_stages(const Path& destination) {
  static std::mutex mutex;
  static std::map<Path, std::vector<Path>> abandoned_by_folder;
  const std::scoped_lock lock(mutex);
  std::error_code ignored;
  const auto [abandoned, is_new] = abandoned_by_folder.try_emplace(destination.parent_path());
  if (is_new) {
    for (const auto& entry : fs::directory_iterator(destination.parent_path(), ignored)) {
      if (is_abandoned(entry.path().filename())) abandoned->second.push_back(entry);
    }
  }
  // Side files, such as NAME.tsv, go too.
  std::erase_if(abandoned->second, [&](const Path& stage) {
    const std::string name = with_final_names(stage.filename()), own = destination.filename();
    if (name != own && !name.starts_with(own + '.') && !name.starts_with(own + '-')) return false;
    fs::remove_all(stage, ignored);
    return true;
  });
}

// Otherwise a power cut could leave neither the old file nor the new.
bool sync_to_disk(const Path& file) {
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  const bool synced = descriptor >= 0 && (fsync(descriptor) == 0 || errno == EINVAL);
  if (descriptor >= 0) close(descriptor);
  return synced;
}

}  // namespace

std::string with_final_names(const std::string& message) {
  std::string plain = message;
  for (const std::string_view mark : {kNewMark, kOverMark}) {
    for (std::size_t at = 0; (at = plain.find(mark, at)) != std::string::npos;) {
      const std::size_t end = plain.find('.', at + 1);
      if (end == std::string::npos) break;
      plain.erase(at, end + 1 - at);
    }
  }
  return plain;
}

StagedOutput::StagedOutput(const Path& destination, bool overwrite)
    : destination_(fs::weakly_canonical(fs::absolute(destination))) {
  if (!destination_.has_filename()) destination_ = destination_.parent_path();
  if (fs::is_directory(destination_)) {
    if (!fs::is_empty(destination_)) {
      throw FileError(destination, "is a folder that already holds files; choose another name");
    }
  } else if (fs::exists(destination_)) {
    if (!fs::is_regular_file(destination_)) throw FileError(destination, "is not a plain file");
    if (!overwrite) {
      throw FileError(destination, "already exists; choose another name or add --overwrite");
    }
  }
  fs::create_directories(destination_.parent_path());
  remove_abandoned_stages(destination_);
  static std::atomic<std::uint64_t> count = 0;
  staged_ = destination_.parent_path() /
            fmt::format("{}{}-{}-{}.{}", overwrite ? kOverMark : kNewMark, this_machine(), getpid(),
                        count++, destination_.filename().string());
}

StagedOutput::~StagedOutput() {
  std::error_code ignored;
  fs::remove_all(staged_, ignored);
}

void StagedOutput::publish() {
  if (fs::is_regular_file(staged_) && staged_.filename().native().starts_with(kNewMark)) {
    // Unlike renaming, linking never replaces a file. Some file systems have no links.
    if (link(staged_.c_str(), destination_.c_str()) == 0) {
      fs::remove(staged_);
      return;
    }
    if (fs::is_regular_file(destination_)) {
      throw FileError(destination_, "was made by another program meanwhile, and is not replaced");
    }
  } else if (fs::is_regular_file(destination_) && !sync_to_disk(staged_)) {
    throw FileError(destination_, "cannot be written: {}", std::strerror(errno));
  }
  std::error_code failure;
  fs::rename(staged_, destination_, failure);
  if (failure) throw FileError(destination_, "cannot be written: {}", failure.message());
}

}  // namespace fulmar
