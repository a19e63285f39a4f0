#include "fulmar/core/settings.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "fulmar/core/dump_json.h"
#include "fulmar/core/error.h"
#include "fulmar/core/text.h"
#include "fulmar/core/toml.h"

namespace fulmar {
namespace {

using Json = nlohmann::ordered_json;

std::string flag_spelling(std::string_view key) {
  std::string name = to_lower(key);
  std::ranges::replace(name, '_', '-');
  return name;
}

[[noreturn]] void refuse(const Setting& setting, std::string_view text, std::string_view rule) {
  throw UsageError("{}{} must be {}, not \"{}\"", setting.is_positional ? "" : "--", setting.name,
                   rule, text);
}

void check_range(const Setting& setting, std::string_view text, double value) {
  if (!setting.limits) return;
  const auto [low, high] = *setting.limits;
  if (value < low || value > high) {
    refuse(setting, text, trim(fmt::format("from {} to {} {}", low, high, setting.unit_name)));
  }
}

void parse(const Setting& setting, std::string_view text, bool& value) {
  const std::string word = to_lower(text);
  value = word == "true" || word == "yes" || word == "on" || word == "1";
  if (!value && word != "false" && word != "no" && word != "off" && word != "0") {
    refuse(setting, text, "true or false");
  }
}

template <std::integral Integer>
void parse(const Setting& setting, std::string_view text, Integer& value) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) refuse(setting, text, "a whole number");
  check_range(setting, text, value);
}

void parse(const Setting& setting, std::string_view text, double& value) {
  const auto number = parse_number(text);
  if (!number) refuse(setting, text, "a number");
  check_range(setting, text, value = *number);
}

void parse(const Setting& setting, std::string_view text, std::string& value) {
  const auto& words = setting.allowed_words;
  value = words.empty() ? std::string(text) : to_lower(text);
  if (!words.empty() && std::ranges::find(words, value) == words.end()) {
    refuse(setting, text, fmt::format("one of {}", fmt::join(words, ", ")));
  }
}

void parse(const Setting& /*setting*/, std::string_view text, Path& value) { value = text; }

template <class T>
void parse(const Setting& setting, std::string_view text, std::optional<T>& value) {
  parse(setting, text, value.emplace());
}

template <class T>
void parse(const Setting& setting, std::string_view text, std::vector<T>& values) {
  if (!setting.is_given) values.clear();
  for (const auto part : std::is_same_v<T, double> ? split(text, ',') : std::vector{text}) {
    parse(setting, part, values.emplace_back());
  }
}

// Null when the setting has no value.
Json value_of(const Setting& setting) {
  const Json value =
      std::visit([](const auto* variable) { return Json(*variable); }, setting.variable);
  const bool blank = value.is_string() ? value.get<std::string>().empty() : value.empty();
  return blank ? Json() : value;
}

std::string text_of(const Json& value) {
  if (value.is_string()) return value;
  return value.is_number_float() ? fmt::format("{}", value.get<double>()) : value.dump();
}

void assign_json(Setting& setting, const Json& value) {
  if (!value.is_array()) {
    setting.assign(text_of(value));
  } else if (!setting.is_list()) {
    refuse(setting, value.dump(), "a single value");
  } else {
    for (const Json& item : value) assign_json(setting, item);
  }
}

void anchor_paths(Setting& setting, const Path& folder) {
  if (auto* const* path = std::get_if<Path*>(&setting.variable); path && !(*path)->empty()) {
    **path = folder / **path;
  } else if (auto* const* paths = std::get_if<std::vector<Path>*>(&setting.variable)) {
    for (Path& each : **paths) each = folder / each;
  }
}

}  // namespace

Setting& Setting::unit(std::string name) {
  unit_name = std::move(name);
  return *this;
}

Setting& Setting::range(double low, double high) {
  limits = {low, high};
  return *this;
}

Setting& Setting::choices(std::vector<std::string> words) {
  allowed_words = std::move(words);
  return *this;
}

Setting& Setting::positional() {
  is_positional = true;
  return required();
}

Setting& Setting::required(bool must_be_given) {
  is_required = must_be_given;
  return *this;
}

void Setting::assign(std::string_view text) {
  std::visit([&](auto* value) { parse(*this, text, *value); }, variable);
  is_given = true;
}

bool Setting::is_list() const {
  return std::visit([](auto* value) { return requires { value->emplace_back(); }; }, variable);
}

std::string Setting::value_text() const {
  std::vector<std::string> items;
  for (const Json& item : value_of(*this)) items.push_back(text_of(item));
  return fmt::format("{}", fmt::join(items, ","));
}

std::string Setting::description() const {
  std::vector<std::string> facts;
  if (!allowed_words.empty()) facts.push_back(fmt::format("{}", fmt::join(allowed_words, ", ")));
  if (!unit_name.empty()) facts.push_back(unit_name);
  if (limits) facts.push_back(fmt::format("{} to {}", limits->first, limits->second));
  if (const std::string value = value_text(); !value.empty() && value != "false" && !is_required) {
    facts.push_back("default " + value);
  }
  return facts.empty() ? help : fmt::format("{} ({})", help, fmt::join(facts, "; "));
}

Setting* Settings::find(std::string_view name) {
  const auto found = std::ranges::find(settings_, flag_spelling(name), &Setting::name);
  return found == settings_.end() ? nullptr : &*found;
}

Setting& Settings::at(std::string_view name) {
  Setting* setting = find(name);
  if (setting == nullptr) throw UsageError("there is no setting \"{}\"", name);
  return *setting;
}

void Settings::read_toml(const Path& file) {
  const auto read_table = [&](const auto& self, const Json& table,
                              const std::string& group) -> void {
    for (const auto& [key, value] : table.items()) {
      if (value.is_object()) {
        self(self, value, key);
        continue;
      }
      Setting* grouped = find(fmt::format("{}-{}", group, key));
      Setting& setting = grouped != nullptr ? *grouped : at(key);
      if (setting.is_given) continue;
      assign_json(setting, value);
      anchor_paths(setting, file.parent_path());
    }
  };
  try {
    read_table(read_table, Json::parse(toml_as_json(file)), "");
  } catch (const UsageError& error) {
    throw FileError(file, "{}", error.what());
  }
}

void Settings::read_json(std::string_view object) {
  const Json values = Json::parse(object);
  for (const auto& [key, value] : values.items()) {
    if (Setting& setting = at(key); !setting.is_given) assign_json(setting, value);
  }
}

std::string Settings::to_json() const {
  Json object = Json::object();
  for (const Setting& setting : settings_) {
    std::string key = setting.name;
    std::ranges::replace(key, '-', '_');
    if (Json value = value_of(setting); !value.is_null()) object[key] = std::move(value);
  }
  return dump_json(object);
}

}  // namespace fulmar
