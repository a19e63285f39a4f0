#pragma once

#include "fulmar/core/files.h"

namespace fulmar {

// Holds a file against other programs that take the same lock, until it is destroyed or the program
// ends. An absent file is made, for its owner's eyes only. Throws FileError.
class FileLock {
 public:
  enum class IfHeld { kWait, kFail };

  FileLock(const Path& file, IfHeld if_held);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  int descriptor_;
};

}  // namespace fulmar
