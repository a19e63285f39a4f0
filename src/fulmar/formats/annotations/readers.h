#pragma once

// One pair of functions for each format. annotations.h is the way in.

#include "fulmar/formats/annotations/set_builder.h"

namespace fulmar {

[[nodiscard]] bool holds_coco(const AnnotationSource& source);
void read_coco(const AnnotationSource& source, AnnotationSetBuilder& builder);

[[nodiscard]] bool holds_yolo(const AnnotationSource& source);
void read_yolo(const AnnotationSource& source, AnnotationSetBuilder& builder);

[[nodiscard]] bool holds_voc(const AnnotationSource& source);
void read_voc(const AnnotationSource& source, AnnotationSetBuilder& builder);

[[nodiscard]] bool holds_label_masks(const AnnotationSource& source);
void read_label_masks(const AnnotationSource& source, AnnotationSetBuilder& builder);

[[nodiscard]] bool holds_deeplabcut(const AnnotationSource& source);
void read_deeplabcut(const AnnotationSource& source, AnnotationSetBuilder& builder);

}  // namespace fulmar
