#include <hdf5.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "fulmar/core/error.h"
#include "fulmar/formats/instruments/hdf5_file.h"

namespace fulmar {
namespace {

constexpr std::size_t kMostValues = 1 << 26;

class Handle {
 public:
  Handle(hid_t id) : id_(id) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }
  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

class OpenFile : public Hdf5File {
 public:
  explicit OpenFile(const char* name)
      : name_(name), file_(H5Fopen(name, H5F_ACC_RDONLY, H5P_DEFAULT)) {
    if (file_ < 0) throw FileError(name_, "is not an HDF5 file, or is cut short");
  }

  [[nodiscard]] bool has(const std::string& path) const override {
    return H5Oexists_by_name(file_, path.c_str(), H5P_DEFAULT) > 0;
  }

  [[nodiscard]] std::string text(const std::string& path, const std::string& name) const override {
    const Handle attribute =
        H5Aopen_by_name(file_, path.c_str(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT);
    const Handle type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    if (H5Tget_class(type) != H5T_STRING || H5Sget_simple_extent_npoints(space) != 1) return {};
    if (H5Tis_variable_str(type) <= 0) {
      std::string fixed(std::min(H5Tget_size(type), kMostValues), '\0');
      check(fixed.size() == kMostValues ? -1 : H5Aread(attribute, type, fixed.data()), path);
      return fixed;
    }
    char* letters = nullptr;
    check(H5Aread(attribute, type, static_cast<void*>(&letters)), path);
    const std::unique_ptr<char, decltype(&H5free_memory)> owned(letters, H5free_memory);
    return letters == nullptr ? "" : letters;
  }

  [[nodiscard]] Array array(const std::string& path) const override {
    const Handle data = H5Dopen2(file_, path.c_str(), H5P_DEFAULT);
    const Handle type = H5Dget_type(data), space = H5Dget_space(data);
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    check(std::cmp_greater(count, kMostValues) ? -1 : count, path);
    std::vector<hsize_t> shape(H5Sget_simple_extent_ndims(space));
    H5Sget_simple_extent_dims(space, shape.data(), nullptr);
    Array array{
        {shape.begin(), shape.end()}, std::vector<double>(count), H5Tget_class(type) == H5T_FLOAT};
    check(H5Dread(data, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.values.data()),
          path);
    return array;
  }

  [[nodiscard]] std::vector<Field> rows(const std::string& path, std::size_t first,
                                        std::size_t count) const override {
    const Handle data = H5Dopen2(file_, path.c_str(), H5P_DEFAULT);
    const Handle type = H5Dget_type(data), space = H5Dget_space(data);
    check(H5Tget_class(type) == H5T_COMPOUND && H5Sget_simple_extent_ndims(space) == 1 ? 0 : -1,
          path);
    const hsize_t total = H5Sget_simple_extent_npoints(space);
    const hsize_t start = std::min<hsize_t>(first, total),
                  length = std::min<hsize_t>(count, total - start);
    const std::size_t row_bytes = H5Tget_size(type);
    check(row_bytes * count > kMostValues || H5Tdetect_class(type, H5T_VLEN) > 0 ? -1 : 0, path);
    std::string bytes(row_bytes * length, '\0');
    if (length > 0) {
      H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, nullptr, &length, nullptr);
      check(H5Dread(data, type, Handle(H5Screate_simple(1, &length, nullptr)), space, H5P_DEFAULT,
                    bytes.data()),
            path);
    }
    std::vector<Field> fields(H5Tget_nmembers(type));
    for (int member = 0; member < std::ssize(fields); ++member) {
      fields[member] = field_of(type, member, bytes, path);
    }
    return fields;
  }

 private:
  void check(std::int64_t status, const std::string& path) const {
    if (status < 0) throw FileError(name_, "{} is missing, damaged or of an unknown kind", path);
  }

  [[nodiscard]] Field field_of(hid_t row_type, int member, std::string_view bytes,
                               const std::string& path) const {
    const std::unique_ptr<char, decltype(&H5free_memory)> name(H5Tget_member_name(row_type, member),
                                                               H5free_memory);
    const Handle whole = H5Tget_member_type(row_type, member);
    const Handle type = H5Tget_class(whole) == H5T_ARRAY ? H5Tget_super(whole) : H5Tcopy(whole);
    const std::size_t size = H5Tget_size(type), row_bytes = H5Tget_size(row_type);
    Field field{name.get(), H5Tget_size(whole) / size};
    std::string packed;
    for (std::size_t at = H5Tget_member_offset(row_type, member); at < bytes.size();
         at += row_bytes) {
      packed += bytes.substr(at, size * field.width);
    }
    const std::size_t count = packed.size() / size;
    if (H5Tget_class(type) == H5T_STRING) {
      for (std::size_t index = 0; index < count; ++index) {
        field.texts.emplace_back(&packed[index * size], strnlen(&packed[index * size], size));
      }
    } else if (H5Tget_class(type) == H5T_BITFIELD) {
      field.numbers.assign(packed.begin(), packed.begin() + count);
    } else if (count > 0) {
      field.numbers.resize(std::max(count, packed.size() / sizeof(double) + 1));
      std::memcpy(field.numbers.data(), packed.data(), packed.size());
      check(H5Tconvert(type, H5T_NATIVE_DOUBLE, count, field.numbers.data(), nullptr, H5P_DEFAULT),
            path);
      field.numbers.resize(count);
    }
    return field;
  }

  Path name_;
  Handle file_;
};

}  // namespace
}  // namespace fulmar

extern "C" fulmar::Hdf5File* fulmar_open_hdf5(const char* name) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);  // Failures are reported by their callers.
  return new fulmar::OpenFile(name);
}
