#pragma once

// Makes a convolutional network compute in 8-bit integers, in plain ONNX (QuantizeLinear and
// DequantizeLinear around each step, which runtimes fuse).
//
// Weights get a scale for each output channel, and only seven bits, because processors without VNNI
// saturate on eight and would give other answers. Maps get their ranges from example images.

#include "fulmar/infer/onnx_session.h"

namespace fulmar {

// Boxes need every digit. A mask needs only signs and rough odds, and its maps are large.
enum class OutputMaps { kExact, kRounded };

// The model is that of an `image_network`.
[[nodiscard]] std::string quantise_model(const std::string& model_bytes,
                                         const std::vector<OnnxSession::Tensors>& examples,
                                         OutputMaps outputs);

}  // namespace fulmar
