#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fulmar/core/files.h"

namespace fulmar {

// What another program's settings file says, in the terms of `fulmar process`.
struct PeerConfig {
  std::string program;
  std::map<std::string, double> settings;  // By flag name, such as pixel-size.
  std::vector<std::string> warnings;
  std::map<std::string, std::string> notes;  // Why it gives no value for the flag of that name.
};

// A PySilCam INI, a PyOPIA TOML or a PlanktoScope metadata.json. Empty for any other TOML file.
// Throws FileError, naming the line or key, for one that is malformed.
[[nodiscard]] std::optional<PeerConfig> read_peer_config(const Path& file);

}  // namespace fulmar
