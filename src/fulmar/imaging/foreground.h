#pragma once

#include "fulmar/imaging/outline.h"
#include "fulmar/imaging/segment.h"

namespace fulmar {

// The pixels of one frame that stand out from its background. Their contrast is kept as they are
// found, while they are in the cache, so that measuring seldom goes back to the frame.
class Foreground {
 public:
  // Stops early, with the rows so far, once more than `most_px` stand out.
  Foreground(const cv::Mat& frame, const Background& background, const LightFit& light,
             const SegmentOptions& options, double most_px);

  [[nodiscard]] const Mask& mask() const { return mask_; }

  // A region is made of whole runs of the mask.
  [[nodiscard]] float peak(const Mask& region) const;

  // Whether some pixel stands out far enough, and does so against all the background around it:
  // the edge of dirt that shakes by a pixel or two does not.
  [[nodiscard]] bool is_object(const Mask& region) const;

  // Their contrast is a share of the brighter of object and background.
  [[nodiscard]] std::vector<Outline> outlines(const Mask& region);

 private:
  void add_run(const PixelRun& run);
  void add_unclipped(const PixelRun& run);
  void read_contrast(const PixelRun& run, float* contrast);
  [[nodiscard]] std::size_t index_of(const PixelRun& run) const;
  [[nodiscard]] std::span<const float> contrast_of(const PixelRun& run) const;
  [[nodiscard]] const Level& clear(cv::Point at) const;
  [[nodiscard]] bool stands_out(cv::Point at, double deviations) const;
  [[nodiscard]] ContrastPatch blank_patch(cv::Rect window);
  [[nodiscard]] ContrastPatch paint_patch(const Mask& region);
  [[nodiscard]] ContrastPatch read_patch(const Mask& region);

  const cv::Mat& frame_;
  const Background& background_;
  const SegmentOptions& options_;
  cv::Rect area_;
  LightFit light_;
  ForegroundRule rule_;
  Mask mask_;
  std::vector<float> contrast_;
  std::vector<std::size_t> run_starts_;  // Into `contrast_`.
  std::vector<float> run_peaks_;
  std::vector<std::size_t> row_starts_;  // Into `mask_`.
  std::vector<Level> row_levels_;
  std::vector<float> patch_values_;
};

}  // namespace fulmar
