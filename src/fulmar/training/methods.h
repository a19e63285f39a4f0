#pragma once

#include <string_view>

#include "fulmar/infer/crop_input.h"
#include "fulmar/networks/graph.h"

namespace fulmar {

// How a method, "compact" or "ailaron", sees a crop.
[[nodiscard]] CropFormat crop_format(std::string_view method, bool colour);

// Its network. The outputs are "logits" and "features", the layer before them.
[[nodiscard]] Graph classifier_graph(std::string_view method, const CropFormat& format,
                                     int class_count);

}  // namespace fulmar
