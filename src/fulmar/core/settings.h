#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "fulmar/core/files.h"

namespace fulmar {

// One setting, declared once. The flag (--pixel-size), the TOML and JSON key (pixel_size), the
// checks and the help all come from here. Its default is the value that the variable starts with.
struct Setting {
  using Variable = std::variant<bool*, int*, std::uint64_t*, double*, std::optional<int>*,
                                std::optional<double>*, std::string*, Path*, std::vector<double>*,
                                std::vector<std::string>*, std::vector<Path>*>;

  Setting& unit(std::string name);
  Setting& range(double low, double high);  // Both ends are allowed.
  Setting& choices(std::vector<std::string> words);
  Setting& positional();  // Given on the command line without a flag. Required.
  Setting& required(bool must_be_given = true);

  // Parses and checks one value. A list grows by it; a list of numbers also splits it at commas.
  // Throws UsageError, naming the setting and the rule.
  void assign(std::string_view text);

  [[nodiscard]] bool is_list() const;
  [[nodiscard]] std::string value_text() const;   // Empty when there is no value.
  [[nodiscard]] std::string description() const;  // Help, unit, choices, range and default.

  std::string name;
  Variable variable;
  std::string help;
  std::string unit_name;
  std::optional<std::pair<double, double>> limits;
  std::vector<std::string> allowed_words;
  bool is_positional = false;
  bool is_required = false;
  bool is_given = false;
};

// The settings of one job. An options struct lists its own in `void declare(Settings&)`.
class Settings {
 public:
  template <class T>
  Setting& add(std::string name, T& variable, std::string help) {
    return settings_.emplace_back(Setting{std::move(name), &variable, std::move(help)});
  }

  [[nodiscard]] std::deque<Setting>& all() { return settings_; }

  // Letter case is ignored, and `_` and `-` are alike. Throws UsageError for an unknown name.
  [[nodiscard]] Setting& at(std::string_view name);

  // Sets those that have not been given yet. TOML tables only group keys, unless a setting's name
  // starts with the table's. Relative paths count from the file's folder.
  void read_toml(const Path& file);
  void read_json(std::string_view object);

  // Every setting that has a value, as one JSON object.
  [[nodiscard]] std::string to_json() const;

 private:
  [[nodiscard]] Setting* find(std::string_view name);

  std::deque<Setting> settings_;
};

}  // namespace fulmar
