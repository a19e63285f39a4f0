#pragma once

#include "fulmar/formats/annotations/annotations.h"
#include "fulmar/formats/instruments/importer.h"

namespace fulmar {

// Imports files, folders and archives, whatever they hold. In each it looks first for instruments'
// files, then for annotations, and takes loose images for crops only if it has found neither.
// Sample sheets and sensor logs given as files come last.
//
// A source that cannot be read is undone and counted, and the others go on. Throws if an input
// gives nothing at all. Archives are unpacked under `scratch`, one at a time.
void import_inputs(const std::vector<Path>& inputs, const AnnotationOptions& annotations,
                   const Path& scratch, Importer& importer);

}  // namespace fulmar
