#pragma once

#include <functional>
#include <string>

#include "fulmar/core/files.h"
#include "fulmar/vehicle/imc_messages.h"

namespace fulmar {

using PacketVisitor = std::function<void(const imc::Packet&)>;

// Visits the packets of an LSF log, plain or in gzip members, in constant memory. Returns a
// description of the damage that it passed over, or nothing for a whole log.
std::string read_lsf(const Path& file, const PacketVisitor& visit);

}  // namespace fulmar
