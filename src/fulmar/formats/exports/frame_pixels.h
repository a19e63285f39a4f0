#pragma once

#include "fulmar/formats/exports/export.h"
#include "fulmar/formats/frames/reel.h"

namespace fulmar {

// A whole frame as an image file: from the dataset, or else from where `process` read it.
class FramePixels {
 public:
  explicit FramePixels(Export& run) : run_(run) {}

  // Images keep their format. Camera arrays and frames of video become PNG.
  [[nodiscard]] static std::string extension_for(const Dataset& dataset, const FrameRecord& frame);

  // Empty if it cannot be had, which is counted, and named the first few times.
  [[nodiscard]] std::string file_of(const Dataset& dataset, const SampleRecord& sample,
                                    const FrameRecord& frame);

 private:
  [[nodiscard]] std::string from_source(const SampleRecord& sample, const FrameRecord& frame);

  Export& run_;
  Path reel_file_;
  std::unique_ptr<Reel> reel_;
};

}  // namespace fulmar
