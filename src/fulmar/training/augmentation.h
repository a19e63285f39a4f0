#pragma once

#include "fulmar/core/random.h"
#include "fulmar/infer/crop_input.h"

namespace fulmar {

// The largest change of each kind. Each draw is uniform between that and its opposite.
struct Augmentation {
  double zoom = 0.15;  // These three are natural logarithms of a factor.
  double aspect = 0.1;
  double contrast = 0.2;
  double shear = 0.1;
  double shift = 0.04;     // Share of the input's side.
  double turn_rad = 0.17;  // Of an aligned object.
};

// Draws a subject as it might have looked on another day, flipped either way at random. The long
// axis of a round object is a matter of chance, so the rounder it is the further it is turned. A
// format that does not align gets every angle.
SizeFeatures draw_varied(Subject subject, const CropFormat& format, std::span<float> planes,
                         Random& random, const Augmentation& augmentation = {});

}  // namespace fulmar
