#include "fulmar/formats/frames/peer_config.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <regex>

#include "fulmar/core/error.h"
#include "fulmar/core/text.h"
#include "fulmar/core/toml.h"

namespace fulmar {
namespace {

struct KnownKey {
  std::string_view key;
  std::string_view setting;
  double offset = 0;
  double scale = 1;
};

// The peers' threshold is the share of light that a pixel must fall below.
constexpr std::array<KnownKey, 9> kKnownKeys = {{{"pix_size", "pixel-size"},
                                                 {"pixel_size", "pixel-size"},
                                                 {"process_pixel", "pixel-size"},
                                                 {"path_length", "path-length"},
                                                 {"acq_celltype", "path-length", 0, 1e-3},
                                                 {"threshold", "min-contrast", 1, -1},
                                                 {"minimum_area", "min-area"},
                                                 {"max_coverage", "max-coverage"},
                                                 {"max_particles", "max-objects"}}};

void take(PeerConfig& config, std::string_view key, std::string_view text) {
  const auto* known = std::ranges::find(kKnownKeys, to_lower(key), &KnownKey::key);
  if (known == kKnownKeys.end()) return;
  if (text.size() >= 2 && (text[0] == '"' || text[0] == '\'') && text.back() == text[0]) {
    text = text.substr(1, text.size() - 2);
  }
  if (text.empty() || text == "None") return;
  const auto number = parse_number(text);
  if (!number) throw Error("{} must be a number with a decimal point, not \"{}\"", key, text);
  const double value = known->offset + known->scale * *number;
  if (config.settings.emplace(known->setting, value).first->second != value) {
    throw Error("{} is given twice, with different values", key);
  }
}

void take_all(PeerConfig& config, const nlohmann::json& table) {
  for (const auto& [key, value] : table.items()) {
    if (value.is_primitive() && !value.is_null()) take(config, key, value.dump());
  }
}

PeerConfig read_ini(const std::string& bytes) {
  const std::string text = std::regex_replace(bytes, std::regex("\r\n?"), "\n");
  PeerConfig config{"PySilCam"};
  std::string section;
  bool has_sections = false;
  for (int number = 0; std::string_view line : split(text, '\n')) {
    ++number;
    line = trim(line.substr(0, line.find_first_of("#;")));
    const auto separator = line.find_first_of("=:");
    if (line.ends_with(']') && separator == std::string_view::npos) {
      section = to_lower(trim(line.substr(line.find('[') + 1, line.size() - line.find('[') - 2)));
      has_sections = true;
    } else if (section.ends_with("process") && !line.empty()) {
      try {
        if (separator == std::string_view::npos) throw Error("\"{}\" is not key = value", line);
        take(config, trim(line.substr(0, separator)), trim(line.substr(separator + 1)));
      } catch (const Error& error) {
        throw Error("line {}: {}", number, error.what());
      }
    }
  }
  if (!has_sections) throw Error("it has no [section], so it is not a PySilCam configuration");
  return config;
}

std::optional<PeerConfig> read_pyopia(const nlohmann::json& document) {
  if (!document.contains("steps") && !document.contains("general")) return std::nullopt;
  PeerConfig config{"PyOPIA"};
  bool divides = false;
  take_all(config, document.value("general", nlohmann::json::object()));
  for (const auto& step : document.value("steps", nlohmann::json::object())) {
    if (!step.is_object() || !step.contains("pipeline_class")) continue;
    const std::string kind = step["pipeline_class"].dump();
    if (kind.find("pyopia.process.") != std::string::npos) take_all(config, step);
    divides |= step.contains("divide_bg") && step["divide_bg"] == true;
    if (kind.find("holo.Reconstruct") != std::string::npos) {
      config.warnings.emplace_back(
          "it reconstructs holograms, which fulmar does not: give it reconstructed images");
    }
  }
  // Its darkest pixel is then made black, so no fixed contrast corresponds to the threshold.
  if (divides && config.settings.erase("min-contrast") > 0) {
    config.notes.emplace(
        "min-contrast",
        "its threshold is not taken: with divide_bg it follows each frame's darkest pixel");
  }
  if (!config.settings.contains("path-length")) {
    config.notes.emplace(
        "path-length",
        "it has no path_length, for which PyOPIA assumes 40 mm; give yours as --path-length");
  }
  return config;
}

}  // namespace

std::optional<PeerConfig> read_peer_config(const Path& file) {
  try {
    const std::string extension = extension_of(file);
    if (extension == ".toml") return read_pyopia(nlohmann::json::parse(toml_as_json(file)));
    if (extension != ".json") return read_ini(read_file(file));
    PeerConfig config{"PlanktoScope"};
    take_all(config, nlohmann::json::parse(read_file(file)));
    return config;
  } catch (const FileError&) {
    throw;
  } catch (const std::exception& error) {
    throw FileError(file, "{}", error.what());
  }
}

}  // namespace fulmar
