#pragma once

// The losses of the networks for whole images, with their gradients worked out by hand. They touch
// few cells, and choosing those cells is a matter of loops rather than of tensors.

#include "fulmar/infer/images/feature_maps.h"
#include "fulmar/infer/images/image_model_info.h"
#include "fulmar/training/images/windows.h"

namespace fulmar {

// One window's part of one loss. A batch's loss is the sum of its `sum`s over that of its `count`s.
struct WindowLoss {
  double sum = 0;
  double count = 0;
  FeatureMaps gradients;  // Of `sum`.

  // A map of zeros like the output of this name.
  FeatureMap& gradient_for(const FeatureMaps& outputs, const std::string& name);
};

// A cell that is to find an object, and the score that it should give it.
struct BoxDuty {
  int level = 0;
  int cell = 0;
  std::size_t object = 0;
  float score = 0;
};

// Each object gets the ten cells inside it, of any stride, that already place and name it best
// (task-aligned assignment; Feng et al. 2021). A cell that two objects want serves the better fit.
[[nodiscard]] std::vector<BoxDuty> assign_cells(const FeatureMaps& outputs,
                                                const std::vector<Annotation>& objects);

// Cross-entropy of the scores, generalised overlap of the boxes, and the rough keypoints' error.
// `class_weights` scale each object's part.
[[nodiscard]] WindowLoss box_loss(const FeatureMaps& outputs,
                                  const std::vector<Annotation>& objects,
                                  std::span<const BoxDuty> duties, const ImageModelInfo& info,
                                  std::span<const double> class_weights);

// Cross-entropy of where each point lies, or that it does not show, and the error of the offsets.
[[nodiscard]] WindowLoss point_loss(const FeatureMaps& outputs,
                                    const std::vector<Annotation>& objects,
                                    const ImageModelInfo& info);

// Cross-entropy and soft Dice of the pixels; cross-entropy of the links; and of the classes.
[[nodiscard]] std::vector<WindowLoss> mask_losses(const FeatureMaps& outputs,
                                                  const TrainingWindow& window,
                                                  std::span<const double> class_weights);

}  // namespace fulmar
