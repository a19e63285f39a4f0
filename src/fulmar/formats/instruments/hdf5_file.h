#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "fulmar/core/files.h"

namespace fulmar {

// The little of HDF5 that pandas tables and particle crops need. It lives in a module, since the
// library is slow to load. Failures are FileErrors. Not for use on two threads at once.
class Hdf5File {
 public:
  struct Array {
    std::vector<std::size_t> shape;
    std::vector<double> values;
    bool is_float = false;
  };
  // One field of a table's rows: numbers, `width` to a row, or else texts.
  struct Field {
    std::string name;
    std::size_t width = 1;
    std::vector<double> numbers;
    std::vector<std::string> texts;
  };

  virtual ~Hdf5File() = default;

  [[nodiscard]] virtual bool has(const std::string& path) const = 0;
  // Empty if the attribute is absent or not text.
  [[nodiscard]] virtual std::string text(const std::string& path,
                                         const std::string& attribute) const = 0;
  [[nodiscard]] virtual Array array(const std::string& path) const = 0;
  // Up to `count` rows from `first`. Past the end the fields are empty.
  [[nodiscard]] virtual std::vector<Field> rows(const std::string& path, std::size_t first,
                                                std::size_t count) const = 0;
};

[[nodiscard]] std::unique_ptr<Hdf5File> open_hdf5(const Path& file);

}  // namespace fulmar
