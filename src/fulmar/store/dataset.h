#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "fulmar/core/files.h"

namespace SQLite {
class Database;
class Statement;
}  // namespace SQLite

namespace fulmar {

using RowId = std::int64_t;

// Marks a parameter as bytes, not text.
struct Blob {
  std::string_view bytes;
};

class Dataset;

// The rows of one SQL statement. Call `next`, then read the columns in order with `read`.
// Empty text and empty blobs are stored as NULL, and NULL is read as empty or zero.
class Query {
 public:
  template <class... Parameters>
  Query(const Dataset& dataset, std::string_view sql, const Parameters&... parameters)
      : Query(dataset, sql) {
    (bind(parameters), ...);
  }
  Query(const Dataset& dataset, std::string_view sql);
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;
  ~Query();

  // Gives the next `?` its value.
  void bind(std::int64_t number);
  void bind(double number);
  void bind(std::string_view text);
  void bind(Blob blob);
  void bind(std::nullopt_t);
  void bind(std::integral auto number) { bind(static_cast<std::int64_t>(number)); }
  template <class T>
  void bind(const std::optional<T>& maybe) {
    maybe ? bind(*maybe) : bind(std::nullopt);
  }

  [[nodiscard]] bool next();

  template <class... Values>
  void read(Values&... values) {
    (read_column(values), ...);
  }
  template <class T>
  [[nodiscard]] T get() {
    T value{};
    read_column(value);
    return value;
  }

 private:
  void read_column(std::int64_t& number);
  void read_column(double& number);
  void read_column(std::string& bytes);
  template <std::integral Integer>
  void read_column(Integer& number) {
    number = static_cast<Integer>(get<std::int64_t>());
  }
  template <class T>
  void read_column(std::optional<T>& maybe) {
    const bool absent = column_is_null();
    read_column(maybe.emplace());
    if (absent) maybe.reset();
  }
  [[nodiscard]] bool column_is_null() const;

  const Dataset& dataset_;
  std::shared_ptr<SQLite::Statement> statement_;
  int parameter_ = 0;
  int column_ = 0;
};

// An open NAME.fulmar: one SQLite file, laid out by schema.sql. One thread uses it at a time.
// Every failure is a FileError that names the file.
class Dataset {
 public:
  enum class Access { kRead, kWrite, kCreate };  // kCreate also opens one that exists.

  explicit Dataset(Path file, Access access = Access::kRead);
  Dataset(const Dataset&) = delete;
  Dataset& operator=(const Dataset&) = delete;
  ~Dataset();

  [[nodiscard]] const Path& file() const { return file_; }

  template <class... Parameters>
  void execute(std::string_view sql, const Parameters&... parameters) {
    for (Query query(*this, sql, parameters...); query.next();) {
    }
  }

  // The first column of the first row; empty if there is no row or it is NULL.
  template <class T, class... Parameters>
  [[nodiscard]] std::optional<T> value(std::string_view sql,
                                       const Parameters&... parameters) const {
    Query query(*this, sql, parameters...);
    return query.next() ? query.get<std::optional<T>>() : std::nullopt;
  }

  [[nodiscard]] RowId last_insert_id() const;

 private:
  friend class Query;

  void check_or_create(Access access);

  Path file_;
  bool writing_;
  std::unique_ptr<SQLite::Database> database_;
  mutable std::map<std::string, std::shared_ptr<SQLite::Statement>, std::less<>> statements_;
};

// Whether a file starts as a dataset does.
[[nodiscard]] bool is_dataset(const Path& file);

// Changes are undone unless `commit` is reached. Once it returns they survive a power cut.
class Transaction {
 public:
  explicit Transaction(Dataset& dataset);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit();

 private:
  Dataset& dataset_;
  bool open_ = true;
};

}  // namespace fulmar
