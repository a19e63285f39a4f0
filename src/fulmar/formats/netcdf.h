#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fulmar/core/files.h"
#include "fulmar/core/time.h"

// netCDF files, classic or netCDF-4. The library is loaded on first use, as it takes 20 ms to load.
// Every failure is a FileError.

namespace fulmar {

enum class NetcdfType { kByte, kInt, kInt64, kFloat, kDouble, kText };

// What has attributes: a variable, or a file or group. Each keeps the file open.
class NetcdfObject {
 public:
  [[nodiscard]] const Path& path() const;

  // Empty if the attribute is absent or of the other kind.
  [[nodiscard]] std::string text(const std::string& attribute) const;
  [[nodiscard]] std::vector<double> numbers(const std::string& attribute) const;
  [[nodiscard]] std::optional<double> number(const std::string& attribute) const;
  [[nodiscard]] std::vector<std::string> attribute_names() const;

  const NetcdfObject& set(const std::string& attribute, const std::string& text) const;
  const NetcdfObject& set(const std::string& attribute, double number) const;
  const NetcdfObject& set(const std::string& attribute, std::span<const double> numbers,
                          NetcdfType type) const;

 protected:
  struct Handle;
  NetcdfObject(std::shared_ptr<Handle> file, int group, int id)
      : file_(std::move(file)), group_(group), id_(id) {}
  void check(int status) const;

  std::shared_ptr<Handle> file_;
  int group_;
  int id_;
};

// A block of an array: where it starts, and its size, along each dimension. Empty means all of it.
struct NetcdfBlock {
  std::vector<std::size_t> start;
  std::vector<std::size_t> count;
};

class NetcdfVariable : public NetcdfObject {
 public:
  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::vector<std::string> dimensions() const;
  [[nodiscard]] std::vector<std::size_t> shape() const;
  [[nodiscard]] bool is_text() const;

  // Unpacked by scale_factor and add_offset, with NaN for fill and missing values.
  [[nodiscard]] std::vector<double> read(const NetcdfBlock& block = {}) const;
  // By the variable's own units and calendar.
  [[nodiscard]] std::vector<UnixTime> read_times(const NetcdfBlock& block = {}) const;
  // Strings, or the rows of an array of characters.
  [[nodiscard]] std::vector<std::string> read_text(const NetcdfBlock& block = {}) const;

  void write(std::span<const double> values, const NetcdfBlock& block = {}) const;
  void write(std::span<const float> values, const NetcdfBlock& block = {}) const;
  void write(std::span<const std::int64_t> values, const NetcdfBlock& block = {}) const;
  void write(std::span<const std::string> values, const NetcdfBlock& block = {}) const;

 private:
  friend class NetcdfFile;
  using NetcdfObject::NetcdfObject;
  [[nodiscard]] int type() const;
  [[nodiscard]] std::vector<int> dimension_ids() const;
  [[nodiscard]] NetcdfBlock complete(const NetcdfBlock& block) const;
  [[nodiscard]] std::size_t size_of(const NetcdfBlock& block) const;
  [[nodiscard]] NetcdfBlock complete(const NetcdfBlock& block, std::size_t values) const;
};

// A file, or a group in one.
class NetcdfFile : public NetcdfObject {
 public:
  [[nodiscard]] static NetcdfFile open(const Path& file);
  // A new netCDF-4 file. Give it a StagedOutput's path, and `close` it before publishing.
  [[nodiscard]] static NetcdfFile create(const Path& file);
  void close() const;

  [[nodiscard]] std::vector<NetcdfVariable> variables() const;
  [[nodiscard]] std::optional<NetcdfVariable> find(const std::string& name) const;
  [[nodiscard]] NetcdfVariable at(const std::string& name) const;
  [[nodiscard]] std::optional<NetcdfFile> group(const std::string& name) const;

  [[nodiscard]] NetcdfFile add_group(const std::string& name) const;
  void add_dimension(const std::string& name, std::size_t length) const;  // 0 is unlimited.
  // Arrays of numbers are compressed. In those of floats NaN is the fill value, coordinates aside.
  NetcdfVariable add_variable(const std::string& name, NetcdfType type,
                              const std::vector<std::string>& dimensions) const;

 private:
  using NetcdfObject::NetcdfObject;
  void check_whole() const;
};

// By its first bytes.
[[nodiscard]] bool is_netcdf(const Path& file);

}  // namespace fulmar
