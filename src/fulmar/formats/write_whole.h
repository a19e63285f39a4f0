#pragma once

#include "fulmar/formats/output_files.h"

namespace fulmar {

// Calls `write` with a stream. The file appears only if that returns, and all of it was written.
void write_whole(const Path& file, bool overwrite, const auto& write) {
  StagedOutput staged(file, overwrite);
  OutputFile output(staged.path());
  write(output.stream());
  output.close();
  staged.publish();
}

}  // namespace fulmar
