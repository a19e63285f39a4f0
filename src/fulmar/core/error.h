#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <stdexcept>
#include <utility>

namespace fulmar {

// A failure that the user can act on. The message is shown as it is, so it names the cause.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// The options are wrong, not the data.
class UsageError : public Error {
 public:
  using Error::Error;
};

// Reads "FILE: cause".
class FileError : public Error {
 public:
  template <class... Args>
  FileError(const std::filesystem::path& file, fmt::format_string<Args...> format, Args&&... args)
      : Error("{}: {}", file.string(), fmt::format(format, std::forward<Args>(args)...)) {}
};

class Cancelled : public Error {
 public:
  Cancelled() : Error("stopped on request") {}
};

}  // namespace fulmar
