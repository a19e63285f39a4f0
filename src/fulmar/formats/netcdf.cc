#include "fulmar/formats/netcdf.h"

#include <netcdf.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <mutex>

#include "fulmar/core/error.h"
#include "fulmar/formats/cf_units.h"
#include "fulmar/formats/on_demand.h"

// The library is not thread-safe. The lock lasts until the end of the statement.
#define NC(function) \
  ((void)std::lock_guard(library_lock), FULMAR_ON_DEMAND("netcdf", nc_##function))

namespace fulmar {
namespace {

std::recursive_mutex library_lock;

constexpr double kMostValuesAtOnce = 1e9;

using Name = std::array<char, NC_MAX_NAME + 1>;

nc_type type_code(NetcdfType type) {
  return std::array{NC_BYTE, NC_INT, NC_INT64, NC_FLOAT, NC_DOUBLE, NC_STRING}[int(type)];
}

// What a value that was never written holds. Bytes have none, as all their values may be in use.
double default_fill(nc_type type) {
  switch (type) {
    case NC_SHORT:
      return NC_FILL_SHORT;
    case NC_USHORT:
      return NC_FILL_USHORT;
    case NC_INT:
      return NC_FILL_INT;
    case NC_UINT:
      return NC_FILL_UINT;
    case NC_INT64:
      return static_cast<double>(NC_FILL_INT64);
    case NC_FLOAT:
      return NC_FILL_FLOAT;
    case NC_DOUBLE:
      return NC_FILL_DOUBLE;
    default:
      return NAN;
  }
}

std::vector<std::string> take_strings(std::vector<char*>& pointers) {
  std::vector<std::string> strings;
  strings.reserve(pointers.size());
  for (const char* pointer : pointers) strings.emplace_back(pointer != nullptr ? pointer : "");
  NC(free_string)(pointers.size(), pointers.data());
  return strings;
}

}  // namespace

struct NetcdfObject::Handle {
  ~Handle() {
    if (id >= 0) NC(close)(id);
  }
  Path path;
  int id = -1;
  bool is_new = false;
};

const Path& NetcdfObject::path() const { return file_->path; }

void NetcdfObject::check(int status) const {
  if (status == NC_NOERR) return;
  // HDF5 does not pass on why a write failed.
  throw FileError(path(), "{}{}", NC(strerror)(status), file_->is_new ? "; is the disk full?" : "");
}

std::string NetcdfObject::text(const std::string& attribute) const {
  nc_type type = NC_NAT;
  std::size_t length = 0;
  if (NC(inq_att)(group_, id_, attribute.c_str(), &type, &length) != NC_NOERR) return {};
  if (type == NC_STRING && length > 0) {
    std::vector<char*> pointers(length);
    check(NC(get_att_string)(group_, id_, attribute.c_str(), pointers.data()));
    return take_strings(pointers).front();
  }
  if (type != NC_CHAR) return {};
  std::string text(length, '\0');
  check(NC(get_att_text)(group_, id_, attribute.c_str(), text.data()));
  return text.substr(0, text.find('\0'));
}

std::vector<double> NetcdfObject::numbers(const std::string& attribute) const {
  nc_type type = NC_NAT;
  std::size_t length = 0;
  if (NC(inq_att)(group_, id_, attribute.c_str(), &type, &length) != NC_NOERR) return {};
  if (type == NC_CHAR || type >= NC_STRING) return {};
  std::vector<double> values(length);
  check(NC(get_att_double)(group_, id_, attribute.c_str(), values.data()));
  return values;
}

std::optional<double> NetcdfObject::number(const std::string& attribute) const {
  const std::vector<double> values = numbers(attribute);
  return values.empty() ? std::nullopt : std::optional(values.front());
}

std::vector<std::string> NetcdfObject::attribute_names() const {
  int count = 0;
  check(NC(inq_varnatts)(group_, id_, &count));
  std::vector<std::string> names;
  for (int index = 0; index < count; ++index) {
    Name name{};
    check(NC(inq_attname)(group_, id_, index, name.data()));
    names.emplace_back(name.data());
  }
  return names;
}

const NetcdfObject& NetcdfObject::set(const std::string& attribute, const std::string& text) const {
  check(NC(put_att_text)(group_, id_, attribute.c_str(), text.size(), text.data()));
  return *this;
}

const NetcdfObject& NetcdfObject::set(const std::string& attribute, double number) const {
  return set(attribute, std::span(&number, 1), NetcdfType::kDouble);
}

const NetcdfObject& NetcdfObject::set(const std::string& attribute, std::span<const double> numbers,
                                      NetcdfType type) const {
  check(NC(put_att_double)(group_, id_, attribute.c_str(), type_code(type), numbers.size(),
                           numbers.data()));
  return *this;
}

std::string NetcdfVariable::name() const {
  Name name{};
  check(NC(inq_varname)(group_, id_, name.data()));
  return name.data();
}

int NetcdfVariable::type() const {
  nc_type type = NC_NAT;
  check(NC(inq_vartype)(group_, id_, &type));
  return type;
}

bool NetcdfVariable::is_text() const { return type() == NC_STRING || type() == NC_CHAR; }

std::vector<int> NetcdfVariable::dimension_ids() const {
  int count = 0;
  check(NC(inq_varndims)(group_, id_, &count));
  std::vector<int> ids(count);
  check(NC(inq_vardimid)(group_, id_, ids.data()));
  return ids;
}

std::vector<std::string> NetcdfVariable::dimensions() const {
  std::vector<std::string> names;
  for (const int id : dimension_ids()) {
    Name name{};
    check(NC(inq_dimname)(group_, id, name.data()));
    names.emplace_back(name.data());
  }
  return names;
}

std::vector<std::size_t> NetcdfVariable::shape() const {
  std::vector<std::size_t> lengths;
  for (const int id : dimension_ids()) check(NC(inq_dimlen)(group_, id, &lengths.emplace_back()));
  return lengths;
}

NetcdfBlock NetcdfVariable::complete(const NetcdfBlock& block) const {
  NetcdfBlock whole = block;
  const std::vector<std::size_t> lengths = shape();
  whole.start.resize(lengths.size());
  for (std::size_t axis = whole.count.size(); axis < lengths.size(); ++axis) {
    whole.count.push_back(lengths[axis] - whole.start[axis]);
  }
  return whole;
}

NetcdfBlock NetcdfVariable::complete(const NetcdfBlock& block, std::size_t values) const {
  NetcdfBlock whole = complete(block);
  if (size_of(whole) != values) {
    throw FileError(path(), "{} takes {} values here, not {}", name(), size_of(whole), values);
  }
  return whole;
}

std::size_t NetcdfVariable::size_of(const NetcdfBlock& block) const {
  double size = 1;
  for (const std::size_t length : block.count) size *= static_cast<double>(length);
  if (size > kMostValuesAtOnce) {
    throw FileError(path(), "{} has {:g} values, and the limit is {:g} at once", name(), size,
                    kMostValuesAtOnce);
  }
  return static_cast<std::size_t>(size);
}

std::vector<double> NetcdfVariable::read(const NetcdfBlock& block) const {
  const NetcdfBlock whole = complete(block);
  std::vector<double> values(size_of(whole));
  if (values.empty()) return values;
  check(NC(get_vara_double)(group_, id_, whole.start.data(), whole.count.data(), values.data()));

  // An attribute's type may not be the variable's, so a fill value may be one that it cannot hold.
  const nc_type stored = type();
  std::vector<double> fills = numbers("_FillValue");
  if (fills.empty() || (stored == NC_SHORT && !(std::abs(fills.front()) <= 32768))) {
    fills.push_back(default_fill(stored));
  }
  for (const double missing : numbers("missing_value")) fills.push_back(missing);
  for (const double fill : fills) {
    std::ranges::replace(values, stored == NC_FLOAT ? static_cast<float>(fill) : fill, NAN);
  }
  if (text("_Unsigned") == "true" && (stored == NC_BYTE || stored == NC_SHORT)) {
    for (double& value : values) value += value < 0 ? (stored == NC_BYTE ? 0x100 : 0x10000) : 0;
  }
  const double scale = number("scale_factor").value_or(1);
  const double offset = number("add_offset").value_or(0);
  for (double& value : values) value = value * scale + offset;
  return values;
}

std::vector<UnixTime> NetcdfVariable::read_times(const NetcdfBlock& block) const {
  std::vector<double> times = read(block);
  try {
    const auto [epoch, unit_s] = parse_cf_time_units(text("units"), text("calendar"));
    for (double& time : times) time = epoch + time * unit_s;
  } catch (const Error& error) {
    throw FileError(path(), "{}: {}", name(), error.what());
  }
  return times;
}

std::vector<std::string> NetcdfVariable::read_text(const NetcdfBlock& block) const {
  const NetcdfBlock whole = complete(block);
  const std::size_t size = size_of(whole);
  if (size == 0) return {};
  if (type() != NC_CHAR) {
    std::vector<char*> pointers(size);
    check(
        NC(get_vara_string)(group_, id_, whole.start.data(), whole.count.data(), pointers.data()));
    return take_strings(pointers);
  }
  std::string letters(size, '\0');
  check(NC(get_vara_text)(group_, id_, whole.start.data(), whole.count.data(), letters.data()));
  const std::size_t width = whole.count.empty() ? 1 : whole.count.back();
  std::vector<std::string> rows;
  for (std::size_t start = 0; start < size; start += width) {
    const std::string_view row = std::string_view(letters).substr(start, width);
    rows.emplace_back(row.substr(0, row.find('\0')));
  }
  return rows;
}

void NetcdfVariable::write(std::span<const double> values, const NetcdfBlock& block) const {
  const auto [start, count] = complete(block, values.size());
  check(NC(put_vara_double)(group_, id_, start.data(), count.data(), values.data()));
}

void NetcdfVariable::write(std::span<const float> values, const NetcdfBlock& block) const {
  const auto [start, count] = complete(block, values.size());
  check(NC(put_vara_float)(group_, id_, start.data(), count.data(), values.data()));
}

void NetcdfVariable::write(std::span<const std::int64_t> values, const NetcdfBlock& block) const {
  const auto [start, count] = complete(block, values.size());
  const std::vector<long long> wide(values.begin(), values.end());
  check(NC(put_vara_longlong)(group_, id_, start.data(), count.data(), wide.data()));
}

void NetcdfVariable::write(std::span<const std::string> values, const NetcdfBlock& block) const {
  const auto [start, count] = complete(block, values.size());
  std::vector<const char*> pointers(values.size());
  std::ranges::transform(values, pointers.begin(), &std::string::c_str);
  check(NC(put_vara_string)(group_, id_, start.data(), count.data(), pointers.data()));
}

NetcdfFile NetcdfFile::open(const Path& file) {
  if (!std::filesystem::is_regular_file(file)) throw FileError(file, "there is no such file");
  NetcdfFile opened(std::make_shared<Handle>(file), 0, NC_GLOBAL);
  // The library would fetch a name that looks like a URL. A canonical path never does.
  const int status = NC(open)(std::filesystem::canonical(file).c_str(), NC_NOWRITE, &opened.group_);
  if (status != NC_NOERR) {
    throw FileError(file, "not a netCDF file, or a damaged one ({})", NC(strerror)(status));
  }
  opened.file_->id = opened.group_;
  opened.check_whole();
  return opened;
}

// The library reads zeros from beyond the end of a classic file, so its length is checked here,
// against what the format needs for these names, attributes and arrays.
void NetcdfFile::check_whole() const {
  int format = 0;
  check(NC(inq_format)(group_, &format));
  if (format == NC_FORMAT_NETCDF4 || format == NC_FORMAT_NETCDF4_CLASSIC) return;
  const auto padded = [](double bytes) { return 4 * std::ceil(bytes / 4); };
  const auto bytes_of = [&](nc_type type) {
    std::size_t bytes = 0;
    check(NC(inq_type)(group_, type, nullptr, &bytes));
    return static_cast<double>(bytes);
  };
  double needed = 32;
  const auto add_attributes = [&](const NetcdfObject& owner, int id) {
    for (const std::string& name : owner.attribute_names()) {
      nc_type type = NC_NAT;
      std::size_t length = 0;
      check(NC(inq_att)(group_, id, name.c_str(), &type, &length));
      needed += 12 + padded(name.size()) + padded(bytes_of(type) * length);
    }
  };
  add_attributes(*this, NC_GLOBAL);
  for (const NetcdfVariable& variable : variables()) {
    add_attributes(variable, variable.id_);
    double bytes = bytes_of(variable.type());
    for (const std::size_t length : variable.shape()) bytes *= static_cast<double>(length);
    needed += 28 + padded(variable.name().size()) + 4.0 * variable.shape().size() + bytes;
  }
  const auto size = std::filesystem::file_size(path());
  if (static_cast<double>(size) < needed) {
    throw FileError(path(), "it is cut off: it has {} of at least {:.0f} bytes", size, needed);
  }
}

NetcdfFile NetcdfFile::create(const Path& file) {
  NetcdfFile created(std::make_shared<Handle>(file), 0, NC_GLOBAL);
  created.file_->is_new = true;
  const Path plain = std::filesystem::absolute(file).lexically_normal();
  created.check(NC(create)(plain.c_str(), NC_NETCDF4, &created.group_));
  created.file_->id = created.group_;
  return created;
}

void NetcdfFile::close() const { check(NC(close)(std::exchange(file_->id, -1))); }

std::vector<NetcdfVariable> NetcdfFile::variables() const {
  int count = 0;
  check(NC(inq_nvars)(group_, &count));
  std::vector<NetcdfVariable> all;
  all.reserve(count);
  for (int id = 0; id < count; ++id) all.push_back({file_, group_, id});
  return all;
}

std::optional<NetcdfVariable> NetcdfFile::find(const std::string& name) const {
  int id = 0;
  if (NC(inq_varid)(group_, name.c_str(), &id) != NC_NOERR) return std::nullopt;
  return NetcdfVariable(file_, group_, id);
}

NetcdfVariable NetcdfFile::at(const std::string& name) const {
  const auto variable = find(name);
  if (!variable) throw FileError(path(), "it has no variable '{}'", name);
  return *variable;
}

std::optional<NetcdfFile> NetcdfFile::group(const std::string& name) const {
  int id = 0;
  if (NC(inq_grp_ncid)(group_, name.c_str(), &id) != NC_NOERR) return std::nullopt;
  return NetcdfFile(file_, id, NC_GLOBAL);
}

NetcdfFile NetcdfFile::add_group(const std::string& name) const {
  int id = 0;
  check(NC(def_grp)(group_, name.c_str(), &id));
  return {file_, id, NC_GLOBAL};
}

void NetcdfFile::add_dimension(const std::string& name, std::size_t length) const {
  int id = 0;
  check(NC(def_dim)(group_, name.c_str(), length, &id));
}

NetcdfVariable NetcdfFile::add_variable(const std::string& name, NetcdfType type,
                                        const std::vector<std::string>& dimensions) const {
  std::vector<int> ids;
  for (const std::string& dimension : dimensions) {
    check(NC(inq_dimid)(group_, dimension.c_str(), &ids.emplace_back()));
  }
  int id = 0;
  check(NC(def_var)(group_, name.c_str(), type_code(type), std::ssize(ids), ids.data(), &id));
  NetcdfVariable variable(file_, group_, id);
  if (type == NetcdfType::kText || dimensions.empty()) return variable;
  check(NC(def_var_deflate)(group_, id, /*shuffle=*/1, /*deflate=*/1, /*level=*/1));
  if ((type == NetcdfType::kFloat || type == NetcdfType::kDouble) && dimensions.front() != name &&
      !name.ends_with("_bounds")) {
    variable.set("_FillValue", std::array<double, 1>{NAN}, type);
  }
  return variable;
}

bool is_netcdf(const Path& file) {
  std::string start(4, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), 4);
  return start == "\x89HDF" || (start.starts_with("CDF") && start[3] <= 5);
}

}  // namespace fulmar
