#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "fulmar/core/files.h"
#include "fulmar/core/progress.h"

namespace fulmar {

// What was wrong with the input and cost only a part of it. Each is counted by its kind, such as
// missing_images, and the first ten of a kind are shown.
class Problems {
 public:
  explicit Problems(Progress& progress) : progress_(progress) {}

  void add(const std::string& kind, std::string_view message);
  void add(const std::string& kind, const Error& error) { add(kind, error.what()); }
  [[nodiscard]] const std::map<std::string, std::int64_t>& counts() const { return counts_; }

  [[nodiscard]] std::int64_t total() const { return total_; }

  // Files unpacked into `folder` are named as if they lay inside `archive`.
  void name_as(const Path& folder, const Path& archive);
  [[nodiscard]] std::string shown(std::string_view text) const;

 private:
  Progress& progress_;
  std::map<std::string, std::int64_t> counts_;
  std::int64_t total_ = 0;
  std::map<std::string, std::string> archives_;
};

}  // namespace fulmar
