#pragma once

#include "fulmar/formats/lsf.h"

namespace fulmar {

// Neptus exports a log as one table for each message, such as mra/csv/EstimatedState.csv. Each
// starts with the columns timestamp, system and entity.
[[nodiscard]] bool is_neptus_table(const Path& file);

// Visits the rows of that table, and of the export's other tables beside it, as the packets that
// they were, in order of time. Throws FileError if navigation is not among them.
void read_neptus_export(const Path& table, const PacketVisitor& visit);

}  // namespace fulmar
