#include "fulmar/training/images/windows.h"

#include <opencv2/imgproc.hpp>
#include <random>

#include "fulmar/core/angles.h"
#include "fulmar/geometry/regions.h"
#include "fulmar/infer/images/feature_maps.h"

namespace fulmar {
namespace {

constexpr double kAimedShare = 0.7;
constexpr double kLeastShownShare = 0.25;

double log_uniform(double factor, Random& random) {
  return std::pow(factor, random.uniform(-1, 1));
}

cv::Rect2d rect_of(const Box& box) { return {box.x, box.y, box.width, box.height}; }
cv::Point2d middle_of(const cv::Rect2d& rect) { return (rect.tl() + rect.br()) / 2; }

// The bounds of a moved box. An organism is rounder than its box, so with `rounded` they lie half
// way to those of the ellipse inside it.
cv::Rect2d moved(const cv::Rect2d& rect, const cv::Matx22d& linear, cv::Point2d shift,
                 bool rounded = false) {
  const auto reach = [&](int row) {
    const double along = std::abs(linear(row, 0)) * rect.width / 2;
    const double across = std::abs(linear(row, 1)) * rect.height / 2;
    return std::lerp(along + across, std::hypot(along, across), rounded ? 0.5 : 0);
  };
  const cv::Point2d half(reach(0), reach(1));
  const cv::Point2d middle = linear * middle_of(rect) + shift;
  return {middle - half, middle + half};
}

// Our coordinates count from a pixel's corner, and OpenCV's from its centre.
cv::Matx23d for_opencv(const cv::Matx22d& linear, cv::Point2d shift) {
  shift += linear * cv::Point2d(0.5, 0.5) - cv::Point2d(0.5, 0.5);
  return {linear(0, 0), linear(0, 1), shift.x, linear(1, 0), linear(1, 1), shift.y};
}

cv::Matx22d random_pose(double scale, const WindowRecipe& recipe, Random& random) {
  const double zoom = scale * log_uniform(recipe.zoom, random);
  const double stretch = log_uniform(std::pow(recipe.zoom, 0.2), random);
  const double angle = kDegree * (random.uniform(-1, 1) * recipe.tilt_deg +
                                  (recipe.quarter_turns ? 90.0 * random.below(4) : 0));
  const double side = recipe.mirror && random.chance(0.5) ? -1 : 1;
  return cv::Matx22d(std::cos(angle), -std::sin(angle), std::sin(angle), std::cos(angle)) *
         cv::Matx22d(side * zoom * stretch, 0, 0, zoom / stretch);
}

cv::Rect whole_pixels(const cv::Rect2d& rect) {
  return {cv::Point(cvFloor(rect.x), cvFloor(rect.y)),
          cv::Point(cvCeil(rect.br().x), cvCeil(rect.br().y))};
}

void paint(const Annotation& object, short owner, cv::Rect part, cv::Mat_<short>& owners) {
  if (object.mask.empty()) {
    owners((whole_pixels(rect_of(object.box)) & part) - part.tl()) = owner;
  }
  for (const PixelRun& run : object.mask) {
    if (run.y < part.y || run.y >= part.br().y) continue;
    for (int x = std::max(run.begin, part.x); x < std::min(run.end, part.br().x); ++x) {
      owners(run.y - part.y, x - part.x) = owner;
    }
  }
}

}  // namespace

// Takes an image's pixels to the window's, of which it fills one cell.
struct WindowSource::View {
  cv::Rect cell;
  cv::Matx22d linear;
  cv::Point2d shift;
};

void vary_appearance(cv::Mat rgb, const WindowRecipe& recipe, Random& random) {
  if (recipe.colour) {
    const double saturation = log_uniform(1.6, random);
    const double contrast = log_uniform(1.3, random);
    const double gain = log_uniform(1.3, random);
    const double hue = random.uniform(-0.1, 0.1);  // A small turn about the axis of greys.
    const cv::Scalar mean = cv::mean(rgb);
    cv::Matx34f mix;
    for (int row = 0; row < 3; ++row) {
      const double tinted = gain * log_uniform(1.06, random);
      for (int column = 0; column < 3; ++column) {
        const double own = column == row ? saturation : column == (row + 1) % 3 ? hue : -hue;
        mix(row, column) = tinted * contrast * (own + (1 - saturation) / 3);
      }
      mix(row, 3) = tinted * (1 - contrast) * (mean[0] + mean[1] + mean[2]) / 3;
    }
    cv::transform(rgb.clone(), rgb, mix);
  }
  if (recipe.blur && random.chance(0.3)) {
    cv::GaussianBlur(rgb.clone(), rgb, {}, random.uniform(0.4, 1.6));
  }
  if (recipe.noise && random.chance(0.3)) {
    cv::Mat noise(rgb.size(), CV_16SC3);
    cv::RNG(random()).fill(noise, cv::RNG::NORMAL, 0, random.uniform(2, 10));
    cv::add(rgb, noise, rgb, cv::noArray(), CV_8U);
  }
}

WindowSource::WindowSource(const Path& spill_folder, std::size_t images,
                           std::vector<AnnotationClass> classes)
    : spill_(spill_folder), images_(images), classes_(std::move(classes)) {}

void WindowSource::set(std::size_t index, const cv::Mat& rgb, double scale,
                       std::vector<Annotation> objects) {
  const cv::Mat stored = rescaled(rgb, std::min(scale, 1.0)).clone();
  for (Annotation& object : objects) object.mask = pixels_of(object, rgb.size());
  std::ranges::stable_sort(objects, std::greater(), [](const Annotation& object) {
    return object.mask.empty() ? HUGE_VAL : static_cast<double>(area(object.mask));
  });
  images_[index] = {spill_.append(std::as_bytes(std::span(stored.data, 3 * stored.total()))),
                    rgb.size(), stored.size(), scale, std::move(objects)};
}

WindowSource::View WindowSource::aim(const Stored& image, cv::Rect cell, const WindowRecipe& recipe,
                                     Random& random) const {
  View view{cell, random_pose(image.scale, recipe, random)};
  const cv::Rect2d whole(0, 0, image.size.width, image.size.height);
  const auto anywhere_in = [&](const cv::Rect2d& rect, double inset) {
    const double x = rect.x + rect.width * random.uniform(inset, 1 - inset);
    return cv::Point2d(x, rect.y + rect.height * random.uniform(inset, 1 - inset));
  };
  if (recipe.object_fills_image) {
    view.shift = anywhere_in(cell, recipe.zoom > 1 ? 0.43 : 0.5) - view.linear * middle_of(whole);
    return view;
  }
  cv::Point2d target = anywhere_in(whole, 0);
  if (!image.objects.empty() && random.chance(kAimedShare)) {
    std::vector<double> appeal;
    appeal.reserve(image.objects.size());
    for (const Annotation& object : image.objects) {
      appeal.push_back(recipe.class_appeal[object.class_index]);
    }
    std::discrete_distribution<std::size_t> pick(appeal.begin(), appeal.end());
    target = middle_of(rect_of(image.objects[pick(random)].box));
  }
  view.shift = anywhere_in(cell, 0.15) - view.linear * target;
  // No more of the cell is left empty, or of the image cut off, than need be, but for a sliver that
  // shows what an image's edge looks like.
  const cv::Rect2d shown = moved(whole, view.linear, view.shift);
  const auto correction = [&](double at_start, double at_end) {
    constexpr double kSliverPx = 12;
    return std::clamp(0.0, std::min(at_start, at_end) - kSliverPx * random.uniform(),
                      std::max(at_start, at_end) + kSliverPx);
  };
  view.shift.x += correction(cell.x - shown.x, cell.br().x - shown.br().x);
  view.shift.y += correction(cell.y - shown.y, cell.br().y - shown.br().y);
  return view;
}

void WindowSource::show(const Stored& image, const View& view, const WindowRecipe& recipe,
                        TrainingWindow& window, Random& random) const {
  const cv::Matx22d back = view.linear.inv();
  const cv::Point2d shift = view.shift - cv::Point2d(view.cell.tl());
  const cv::Rect part = widened(whole_pixels(moved(view.cell, back, -(back * view.shift))),
                                cvCeil(2 / image.scale) + 1) &
                        cv::Rect({}, image.size);
  if (part.empty()) return;

  const cv::Point2d step(1.0 * image.size.width / image.stored_size.width,
                         1.0 * image.size.height / image.stored_size.height);
  const int first_row = cvFloor(part.y / step.y);
  cv::Mat band(std::min(cvCeil(part.br().y / step.y), image.stored_size.height) - first_row,
               image.stored_size.width, CV_8UC3);
  spill_.read(image.place + std::uint64_t{3} * first_row * band.cols,
              std::as_writable_bytes(std::span(band.data, 3 * band.total())));
  cv::Mat pixels = window.pixels(view.cell);
  cv::warpAffine(band, pixels,
                 for_opencv(view.linear * cv::Matx22d(step.x, 0, 0, step.y),
                            shift + view.linear * cv::Point2d(0, first_row * step.y)),
                 pixels.size(), cv::INTER_LINEAR, cv::BORDER_CONSTANT,
                 cv::Scalar::all(kPaddingLevel));
  vary_appearance(pixels, recipe, random);

  cv::Mat_<short> owners = cv::Mat_<short>::zeros(recipe.paint_masks ? part.size() : cv::Size());
  const bool mirrored = cv::determinant(view.linear) < 0;
  for (const Annotation& object : image.objects) {
    const cv::Rect2d full = moved(rect_of(object.box), view.linear, view.shift, /*rounded=*/true);
    const cv::Rect2d box = full & cv::Rect2d(view.cell);
    const bool touches = !(whole_pixels(rect_of(object.box)) & part).empty();
    if (recipe.paint_masks ? !touches : box.empty()) continue;
    const bool unsure = object.difficult || object.crowd;
    Annotation shown{.class_index = object.class_index,
                     .box = {box.x, box.y, box.width, box.height},
                     .difficult = unsure || std::min(box.width, box.height) < 2 ||
                                  box.area() < kLeastShownShare *
                                                   std::min<double>(full.area(), view.cell.area())};
    const std::vector<int>& partners = classes_[object.class_index].mirrored_keypoints;
    for (std::size_t at = 0; at < object.keypoints.size(); ++at) {
      const Keypoint& point = object.keypoints[mirrored && !partners.empty() ? partners[at] : at];
      const cv::Point2d place = view.linear * cv::Point2d(point.x, point.y) + view.shift;
      shown.keypoints.push_back(
          {place.x, place.y, cv::Rect2d(view.cell).contains(place) ? point.visibility : 0});
    }
    window.objects.push_back(std::move(shown));
    if (!recipe.paint_masks) continue;
    const bool numbered = !unsure && window.objects.size() < SHRT_MAX;
    paint(object, numbered ? static_cast<short>(window.objects.size()) : kUnknownPixel, part,
          owners);
  }
  if (!recipe.paint_masks) return;
  // OpenCV 4.13 can warp signed 16-bit images to all zeros, so it is given the same bits unsigned.
  const auto as_unsigned = [](const cv::Mat& map) {
    return cv::Mat(map.size(), CV_16U, map.data, map.step);
  };
  cv::warpAffine(as_unsigned(owners), as_unsigned(window.owners(view.cell)),
                 for_opencv(view.linear, shift + view.linear * cv::Point2d(part.tl())),
                 view.cell.size(), cv::INTER_NEAREST);
}

// Lays a cutting around an object of this class over the window.
void WindowSource::paste(std::size_t class_index, const WindowRecipe& recipe,
                         TrainingWindow& window, Random& random) const {
  std::vector<std::pair<const Stored*, cv::Rect2d>> choices;
  for (const Stored& image : images_) {
    for (const Annotation& object : image.objects) {
      if (object.class_index == class_index) choices.emplace_back(&image, rect_of(object.box));
    }
  }
  if (choices.empty()) return;
  const auto& [image, box] = choices[random.below(choices.size())];
  View view{.linear = random_pose(image->scale, recipe, random)};
  const cv::Rect2d turned = moved(box, view.linear, {});
  const cv::Size size(std::min(cvCeil(turned.width) + 8, recipe.side_px),
                      std::min(cvCeil(turned.height) + 8, recipe.side_px));
  view.cell = {{}, size};
  view.cell.x = random.below(recipe.side_px - size.width + 1);
  view.cell.y = random.below(recipe.side_px - size.height + 1);
  view.shift = middle_of(view.cell) - middle_of(turned);
  for (Annotation& below : window.objects) {
    const cv::Rect2d rect = rect_of(below.box);
    if ((rect & cv::Rect2d(view.cell)).area() > rect.area() / 2) below.difficult = true;
    for (Keypoint& point : below.keypoints) {
      if (cv::Rect2d(view.cell).contains(cv::Point2d(point.x, point.y))) point.visibility = 0;
    }
  }
  show(*image, view, recipe, window, random);
}

TrainingWindow WindowSource::draw(std::size_t first, const WindowRecipe& recipe,
                                  Random& random) const {
  const int side = recipe.side_px;
  TrainingWindow window{cv::Mat(side, side, CV_8UC3, cv::Scalar::all(kPaddingLevel))};
  if (recipe.paint_masks) window.owners = cv::Mat_<short>::zeros(side, side);
  std::vector<cv::Rect> cells{{0, 0, side, side}};
  if (random.chance(recipe.mosaic_share)) {
    const int x = cvRound(side * random.uniform(0.25, 0.75));
    const int y = cvRound(side * random.uniform(0.25, 0.75));
    cells = {{0, 0, x, y}, {x, 0, side - x, y}, {0, y, x, side - y}, {x, y, side - x, side - y}};
    std::ranges::sort(cells, std::greater(), &cv::Rect::area);
  }
  for (const cv::Rect& cell : cells) {
    const Stored& image = images_[cell == cells.front() ? first : random.below(images_.size())];
    show(image, aim(image, cell, recipe, random), recipe, window, random);
  }
  for (std::size_t class_index = 0; class_index < recipe.paste_chances.size(); ++class_index) {
    if (random.chance(recipe.paste_chances[class_index]))
      paste(class_index, recipe, window, random);
  }
  return window;
}

}  // namespace fulmar
