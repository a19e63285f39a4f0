#include "fulmar/core/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "fulmar/core/error.h"

namespace fulmar {

FileLock::FileLock(const Path& file, IfHeld if_held)
    : descriptor_(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
  if (descriptor_ < 0) throw FileError(file, "cannot be written: {}", std::strerror(errno));
  if (flock(descriptor_, LOCK_EX | (if_held == IfHeld::kFail ? LOCK_NB : 0)) != 0) {
    close(descriptor_);
    throw FileError(file, "is in use by another fulmar");
  }
}

FileLock::~FileLock() { close(descriptor_); }

}  // namespace fulmar
