#include "fulmar/formats/instruments/stats_file.h"

#include <algorithm>
#include <cmath>
#include <regex>
#include <sstream>

#include "fulmar/core/module.h"
#include "fulmar/core/table.h"
#include "fulmar/core/text.h"
#include "fulmar/formats/netcdf.h"

namespace fulmar {
namespace {

constexpr std::size_t kBlockRows = 4096;

using Fields = std::vector<Hdf5File::Field>;

// Writes each block of rows as CSV when the reader asks for it.
TableSource as_table(const Path& file, const std::vector<std::string>& names,
                     const std::function<Fields(std::size_t first)>& read_block) {
  const auto block_text = [=](std::size_t first) {
    std::ostringstream text;
    CsvWriter writer(text);
    if (first == 0) writer.columns(names);
    const Fields fields = read_block(first);
    const std::size_t rows =
        fields.empty() ? 0 : (fields[0].numbers.size() + fields[0].texts.size()) / fields[0].width;
    for (std::size_t row = 0; row < rows; ++row) {
      std::vector<Cell> cells;
      for (const Hdf5File::Field& field : fields) {
        for (std::size_t at = row * field.width; at < (row + 1) * field.width; ++at) {
          // As text a time keeps all its digits.
          const bool is_time =
              field.texts.empty() && field.numbers[at] > 1e8 && field.numbers[at] < INFINITY;
          cells.push_back(!field.texts.empty() ? Cell(field.texts[at])
                          : is_time            ? Cell(fmt::format("{:.6f}", field.numbers[at]))
                                               : Cell(field.numbers[at]));
        }
      }
      writer.row(cells);
    }
    return std::move(text).str();
  };
  return {file, [=] {
            return ReadBytes(
                [=, text = std::string(), first = std::size_t{0}](std::span<char> buffer) mutable {
                  if (text.empty()) text = block_text(std::exchange(first, first + kBlockRows));
                  const std::size_t count = text.copy(buffer.data(), buffer.size());
                  text.erase(0, count);
                  return count;
                });
          }};
}

TableSource netcdf_table(const NetcdfFile& group) {
  const NetcdfVariable clock = group.at("timestamp");
  if (clock.shape().size() != 1)
    throw FileError(group.path(), "its timestamp is not a list of times");
  std::vector<NetcdfVariable> variables;
  std::vector<std::string> names;
  for (const NetcdfVariable& variable : group.variables()) {
    if (variable.dimensions() != clock.dimensions()) continue;
    variables.push_back(variable);
    names.push_back(variable.name());
  }
  return as_table(group.path(), names, [variables, total = clock.shape()[0]](std::size_t first) {
    Fields fields;
    if (first >= total) return fields;
    const NetcdfBlock block{{first}, {std::min(kBlockRows, total - first)}};
    for (const NetcdfVariable& variable : variables) {
      Hdf5File::Field& field = fields.emplace_back();
      if (variable.is_text()) {
        field.texts = variable.read_text(block);
      } else {
        field.numbers =
            variable.name() == "timestamp" ? variable.read_times(block) : variable.read(block);
      }
    }
    return fields;
  });
}

// The settings are kept as TOML, or as Python prints a dictionary.
void read_settings(const std::string& settings, StatsFile& stats) {
  const auto setting = [&](const std::string& key) -> std::optional<double> {
    std::smatch match;
    const std::regex pattern(R"((?:^|[\n'"]))" + key + R"(['"]? ?[=:] ?['"]?([\d.]{1,30}))");
    if (!std::regex_search(settings, match, pattern)) return std::nullopt;
    const auto value = parse_number(match.str(1));
    return value > 0 ? value : std::nullopt;
  };
  stats.pixel_size_um = setting("pix(?:el)?_size");
  stats.path_length_mm = setting("path_length");
}

StatsFile open_netcdf_stats(const Path& file) {
  const NetcdfFile root = NetcdfFile::open(file);
  StatsFile stats{netcdf_table(root)};
  if (const auto frames = root.group("image_stats")) stats.frames = netcdf_table(*frames);
  for (const std::string& name : root.attribute_names()) {
    const std::string text =
        root.numbers(name).size() == 1 ? Cell(root.number(name)).text() : root.text(name);
    if (text != "NOT_SPECIFIED") stats.attributes[name] = text;
  }
  read_settings(root.text("steps"), stats);
  const auto shape = root.numbers("raw_image_shape");
  if (shape.size() >= 2 && shape[0] >= 1 && shape[1] >= 1 && shape[0] * shape[1] < 1e9) {
    stats.frame_size.emplace(shape[1], shape[0]);
  }
  return stats;
}

StatsFile open_hdf5_stats(const Path& file) {
  const std::shared_ptr<Hdf5File> hdf5 = open_hdf5(file);
  const std::string table = "ParticleStats/stats/table";
  std::vector<std::string> names;
  for (const Hdf5File::Field& field : hdf5->rows(table, 0, 0)) {
    const std::size_t end = names.size() + field.width;
    if (field.name.starts_with("values_block_")) {
      // pandas may pack columns of one type together, and pickles their names: a V, then the name.
      const std::string pickle = hdf5->text(table, field.name + "_kind");
      for (std::string_view line : split(pickle, '\n')) {
        if (line.starts_with("aV")) line.remove_prefix(1);
        if (line.starts_with('V')) names.emplace_back(line.substr(1));
      }
    }
    names.resize(end, field.name);
  }
  StatsFile stats{as_table(
      file, names, [=](std::size_t first) { return hdf5->rows(table, first, kBlockRows); })};
  for (const char* name : {"Settings", "steps", "PyOPIA_version"})
    stats.attributes[name] = hdf5->text("Meta", name);
  read_settings(stats.attributes["Settings"] + '\n' + stats.attributes["steps"], stats);
  return stats;
}

}  // namespace

std::unique_ptr<Hdf5File> open_hdf5(const Path& file) {
  static const auto open =
      reinterpret_cast<Hdf5File* (*)(const char*)>(module_symbol("hdf5", "fulmar_open_hdf5"));
  return std::unique_ptr<Hdf5File>(open(file.c_str()));
}

StatsFile open_stats(const Path& file) {
  if (extension_of(file) == ".nc") return open_netcdf_stats(file);
  if (extension_of(file) == ".h5") return open_hdf5_stats(file);
  return {table_in_file(file)};
}

cv::Mat read_particle_crop(const Hdf5File& file, const std::string& name) {
  Hdf5File::Array array = file.array(name);
  const std::size_t channels = array.shape.size() == 3 ? array.shape[2] : 1;
  if (array.shape.size() < 2 || array.shape.size() > 3 || array.values.empty() ||
      (channels != 1 && channels != 3)) {
    throw Error("{} is not an image", name);
  }
  // PyOPIA's floats run from 0 to 1.
  const double scale = array.is_float && std::ranges::max(array.values) <= 2 ? 255 : 1;
  cv::Mat pixels;
  cv::Mat(array.shape[0], array.shape[1], CV_64FC(channels), array.values.data())
      .convertTo(pixels, CV_8U, scale);
  return pixels;
}

}  // namespace fulmar
