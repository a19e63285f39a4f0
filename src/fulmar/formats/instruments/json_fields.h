#pragma once

#include <string>
#include <string_view>

#include "fulmar/formats/table_reader.h"

namespace fulmar {

// A field's name, quoted once for all the rows that have it.
struct JsonKey {
  JsonKey(std::string_view name);
  JsonKey(const char* name) : JsonKey(std::string_view(name)) {}
  JsonKey(const std::string& name) : JsonKey(std::string_view(name)) {}

  std::string quoted;
};

// Builds the JSON object in which a source's own fields are kept. A large table has a hundred
// million of them, so a number is copied as it was written. Empty values are left out.
class JsonFields {
 public:
  JsonFields() = default;
  explicit JsonFields(std::string object) : json_(std::move(object)) {}

  void add(const JsonKey& key, double number);
  // A number if it reads as one; digits with a leading zero stay text.
  void add(const JsonKey& key, std::string_view written);
  void add(const JsonKey& key, const TableReader& table, std::size_t column);
  void add_text(const JsonKey& key, std::string_view text);

  // Empty if there are no fields.
  [[nodiscard]] const std::string& json() const { return json_; }

 private:
  void add_json(const JsonKey& key, std::string_view json);

  std::string json_;
};

}  // namespace fulmar
