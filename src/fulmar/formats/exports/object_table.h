#pragma once

#include "fulmar/formats/exports/export.h"
#include "fulmar/formats/exports/typed_table.h"

namespace fulmar {

// A row for each selected object, in batches of bounded size: the columns of `table objects`, the
// box and the sample's calibration. `with_kept` adds what imports kept of objects and samples.
void tabulate_objects(Export& run, bool with_kept, const TakeRows& take);

}  // namespace fulmar
