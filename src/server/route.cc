#include "server/route.h"

#include <charconv>

#include "fulmar/core/dump_json.h"
#include "fulmar/core/text.h"
#include "fulmar/jobs/job_description.h"

namespace fulmar {

using Json = CheckedJson;

// Copying and printing JSON recurse, so depth is what could exhaust the stack.
constexpr int kMostNesting = 32;

std::optional<std::string> Request::find(const std::string& name) const {
  const auto found = parameters.find(name);
  return found == parameters.end() ? std::nullopt : std::optional(found->second);
}

std::string Request::text(const std::string& name) const {
  if (!parameters.contains(name)) throw UsageError("the parameter \"{}\" is missing", name);
  return *find(name);
}

std::int64_t Request::integer(const std::string& name) const {
  const std::string value = text(name);
  std::int64_t number = 0;
  const char* last = value.data() + value.size();
  const auto [end, error] = std::from_chars(value.data(), last, number);
  if (error != std::errc() || end != last) {
    throw UsageError("{} must be a whole number, not \"{}\"", name, value);
  }
  return number;
}

std::optional<std::int64_t> Request::find_integer(const std::string& name) const {
  return parameters.contains(name) ? std::optional(integer(name)) : std::nullopt;
}

Path Request::path(const std::string& name) const { return workbench.folder.resolve(text(name)); }

Path Request::dataset() const {
  Path file = path("dataset");
  if (!std::filesystem::is_regular_file(file)) {
    throw NotFound("{}: there is no such dataset", text("dataset"));
  }
  return file;
}

Json Request::json() const {
  Json value = Json::parse(body, [](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
    if (depth > kMostNesting) throw UsageError("JSON may nest {} deep at most", kMostNesting);
    return true;
  });
  if (!value.is_object()) throw UsageError("the body must be a JSON object");
  return value;
}

std::string json_text(const Json& value) { return dump_json(value); }

Response json_response(const Json& value) { return {json_text(value)}; }

std::map<std::string, Route>& route_table() {
  static std::map<std::string, Route> table;
  return table;
}

RouteRegistration::RouteRegistration(std::initializer_list<std::pair<const char*, Route>> routes) {
  route_table().insert(routes.begin(), routes.end());
}

void assign_settings(Settings& settings, const Json& values, const ServedFolder& folder) {
  if (!values.is_null() && !values.is_object()) throw UsageError("settings must be a JSON object");
  for (const auto& [name, value] : values.items()) {
    Setting& setting = settings.at(name);
    if (value.is_array() && value.size() > 1 && !setting.is_list()) {
      throw UsageError("{} takes a single value", name);
    }
    for (const Json& item : value.is_array() ? value : Json::array({value})) {
      if (item.is_structured()) throw UsageError("{} takes text or numbers", name);
      const std::string text = item.is_string() ? item.get<std::string>() : item.dump();
      const bool takes_blank = setting_type(setting) == "text" && !setting.is_list() &&
                               !setting.is_required && setting.allowed_words.empty() &&
                               setting.value_text().empty();
      if (item.is_null() || (text.empty() && !takes_blank)) continue;
      setting.assign(setting_type(setting) == "path" ? folder.relative(text).string() : text);
    }
  }
}

}  // namespace fulmar
