#include "fulmar/sim/scene_shapes.h"

#include <algorithm>
#include <array>
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "fulmar/core/angles.h"
#include "fulmar/core/error.h"
#include "fulmar/core/random.h"

namespace fulmar {
namespace {

using Point = cv::Point2d;
using std::numbers::pi;

Point heading(double angle) { return {std::cos(angle), std::sin(angle)}; }

// Draws in the object's own frame: the origin at its centre, x along its body, in body lengths.
class Pen {
 public:
  Pen(const SceneObject& object, double reach_px) : object_(object) {
    const int reach = static_cast<int>(reach_px) + 2;
    box_ = {cvRound(object.x_px) - reach, cvRound(object.y_px) - reach, 2 * reach + 1,
            2 * reach + 1};
    ink_ = cv::Mat1f::zeros(box_.size());
  }

  // Each pixel row is cut into thin strips, and the chord of each strip is exact.
  void ellipse(Point centre, double long_radius, double short_radius, double shade) {
    constexpr int kStrips = 32;
    const Point middle = to_canvas(centre);
    const double a = long_radius * object_.length_px;
    const double b = short_radius * object_.length_px;
    const Point axis = heading(object_.angle_rad);
    const double half_height = std::hypot(a * axis.y, b * axis.x);
    const double shear = (a * a - b * b) * axis.x * axis.y / (half_height * half_height);
    std::vector<double> steps(ink_.cols + 1);  // The change in cover from one pixel to the next.
    const auto add_edge = [&](double x, double sign) {
      const int column = cvRound(x);
      steps[column] += sign * (column + 0.5 - x);
      steps[column + 1] += sign * (x - column + 0.5);
    };
    for (int y = cvRound(middle.y - half_height); y <= cvRound(middle.y + half_height); ++y) {
      std::ranges::fill(steps, 0);
      for (int strip = 0; strip < kStrips; ++strip) {
        const double dy = y - 0.5 + (strip + 0.5) / kStrips - middle.y;
        const double inside = 1 - dy * dy / (half_height * half_height);
        if (inside <= 0) continue;
        const double half_chord = a * b / half_height * std::sqrt(inside);
        add_edge(middle.x + shear * dy - half_chord, 1.0 / kStrips);
        add_edge(middle.x + shear * dy + half_chord, -1.0 / kStrips);
      }
      double cover = 0;
      for (int x = 0; x < ink_.cols; ++x) blend(y, x, cover += steps[x], shade);
    }
  }

  // An arc whose radius tapers, and whose direction turns by `bend` along its length.
  void stroke(Point from, double angle, double length, double bend, double radius,
              double end_radius, double shade) {
    const int steps = static_cast<int>(length * object_.length_px * 1.5) + 1;
    for (int step = 0; step <= steps; ++step) {
      const double along = static_cast<double>(step) / steps;
      dot(from, std::lerp(radius, end_radius, along), shade);
      from += heading(angle + bend * along) * (length / steps);
    }
  }

  void dot(Point centre, double radius, double shade) {
    const Point middle = to_canvas(centre);
    const double edge = std::max(radius * object_.length_px, 0.6) + 0.5;
    for (int y = std::max(0, cvCeil(middle.y - edge)); y < ink_.rows && y < middle.y + edge; ++y) {
      for (int x = std::max(0, cvCeil(middle.x - edge)); x < ink_.cols && x < middle.x + edge;
           ++x) {
        blend(y, x, std::min(1.0, edge - cv::norm(Point(x, y) - middle)), shade);
      }
    }
  }

  void paste(const cv::Mat& crop) {
    const cv::Point2f centre(0.5F * (crop.cols - 1), 0.5F * (crop.rows - 1));
    cv::Mat1d turn = cv::getRotationMatrix2D(centre, -object_.angle_rad / kDegree, 1);
    turn(0, 2) += to_canvas({}).x - centre.x;
    turn(1, 2) += to_canvas({}).y - centre.y;
    cv::Mat turned;
    cv::warpAffine(crop, turned, turn, ink_.size(), cv::INTER_CUBIC);
    turned.convertTo(ink_, CV_32F, 1.0 / 255);
  }

  [[nodiscard]] Shadow finish() const {
    const cv::Rect inked = cv::boundingRect(ink_ > 1e-4);
    return {ink_(inked).clone(), inked + box_.tl()};
  }

 private:
  [[nodiscard]] Point to_canvas(Point point) const {
    const Point axis = heading(object_.angle_rad) * object_.length_px;
    return Point(object_.x_px - box_.x, object_.y_px - box_.y) + axis * point.x +
           Point(-axis.y, axis.x) * point.y;
  }

  // Paints over what is there, so a pale shape can hollow out a dark one.
  void blend(int y, int x, double cover, double shade) {
    if (cover > 0) ink_(y, x) += cover * (shade * object_.opacity - ink_(y, x));
  }

  const SceneObject& object_;
  cv::Rect box_;
  cv::Mat1f ink_;
};

void draw_copepod(Pen& pen, Random& random) {
  const double sweep = random.uniform(1.25, 1.6);
  for (const double side : {-1.0, 1.0}) {
    pen.stroke({0.42, 0}, side * sweep, random.uniform(0.75, 1), side * random.uniform(0.2, 0.7),
               0.03, 0.012, 0.45);
    pen.stroke({0.28, 0}, side * 1.7, 0.24, side * 0.6, 0.04, 0.015, 0.5);
  }
  pen.stroke({-0.15, 0}, pi, 0.36, random.normal(0, 0.3), 0.06, 0.025, 0.7);
  const double width = random.uniform(0.12, 0.16);
  pen.ellipse({0.14, 0}, 0.36, width, 0.8);
  pen.ellipse({0.16, 0}, 0.29, width * 0.7, 1);
}

void draw_diatom_chain(Pen& pen, Random& random) {
  const double bend = random.normal(0, 0.15);
  const int cells = 8 + static_cast<int>(random.below(10));
  Point at(-0.5, 0);
  for (int cell = 0; cell < cells; ++cell) {
    const double angle = bend * cell / cells;
    pen.stroke(at, angle, 1.0 / cells, 0, 0.013, 0.013, random.uniform(0.35, 0.55));
    at += heading(angle) / cells;
  }
}

void draw_faecal_pellet(Pen& pen, Random& random) {
  const double bend = random.uniform(0.4, 1.5);
  const double radius = random.uniform(0.04, 0.06);
  pen.stroke({-0.47, bend / 8}, -bend / 2, 1, bend, radius, radius * 0.85, 0.8);
}

void draw_detritus(Pen& pen, Random& random) {
  Point at;
  for (int lump = 0; lump < 22; ++lump) {
    pen.dot(at, random.uniform(0.06, 0.16), random.uniform(0.5, 1));
    at = at * 0.85 + heading(random.uniform(0, 2 * pi)) * 0.13;
  }
}

void draw_jelly(Pen& pen, Random& random) {
  const double aspect = random.uniform(0.65, 0.95);
  const int tentacles = 10 + static_cast<int>(random.below(6));
  for (int tentacle = 0; tentacle < tentacles; ++tentacle) {
    const double angle = 2 * pi * tentacle / tentacles;
    pen.stroke({0.48 * std::cos(angle), 0.48 * aspect * std::sin(angle)}, angle,
               random.uniform(0.45, 0.7), random.normal(0, 0.4), 0.018, 0.008, 0.4);
  }
  pen.ellipse({}, 0.5, 0.5 * aspect, 0.75);
  pen.ellipse({}, 0.44, 0.44 * aspect, 0.2);
  pen.ellipse({}, 0.27, 0.27 * aspect, 0.5);
  pen.ellipse({}, 0.22, 0.22 * aspect, 0.2);
}

void draw_bubble(Pen& pen, Random& random) {
  const double spot = random.uniform(0.09, 0.15);
  pen.ellipse({}, 0.5, 0.5, 1);
  pen.ellipse({}, spot, spot, 0.1);
}

constexpr std::array<Organism, 6> kOrganisms{{{"detritus", 0.50, 7, 45, 0.85},
                                              {"copepod", 0.17, 22, 70, 0.45},
                                              {"diatom_chain", 0.14, 50, 140, 0.2},
                                              {"faecal_pellet", 0.11, 40, 100, 0.65},
                                              {"jelly", 0.03, 32, 80, 0.6},
                                              {"bubble", 0.05, 12, 50, 0}}};
constexpr std::array kDrawings{draw_detritus,      draw_copepod, draw_diatom_chain,
                               draw_faecal_pellet, draw_jelly,   draw_bubble};

}  // namespace

std::span<const Organism> organisms() { return kOrganisms; }

Shadow draw_silhouette(const SceneObject& object) {
  if (!object.crop.empty()) {
    Pen pen(object, std::hypot(object.crop.cols, object.crop.rows) / 2);
    pen.paste(object.crop);
    return pen.finish();
  }
  if (object.label == "disc" || object.label == "ellipse") {
    Pen pen(object, object.length_px / 2);
    pen.ellipse({}, 0.5, 0.5 * object.aspect, 1);
    return pen.finish();
  }
  const auto* organism = std::ranges::find(kOrganisms, object.label, &Organism::label);
  if (organism == kOrganisms.end()) throw Error("no shape is known for \"{}\"", object.label);
  Pen pen(object, 1.25 * object.length_px);
  Random random(object.shape);
  kDrawings[organism - kOrganisms.begin()](pen, random);
  return pen.finish();
}

cv::Mat crop_opacity(const cv::Mat& grey) {
  constexpr double kCompressionNoise = 6;
  std::vector<uchar> rim;
  for (const cv::Mat1b side :
       {grey.row(0), grey.row(grey.rows - 1), grey.col(0), grey.col(grey.cols - 1)}) {
    rim.insert(rim.end(), side.begin(), side.end());
  }
  std::ranges::sort(rim);
  const double level = rim[rim.size() / 2];
  const double gain = level > 127 ? -255 / level : 255 / (255 - level);
  cv::Mat opacity;
  grey.convertTo(opacity, CV_8U, gain, -gain * level);
  cv::threshold(opacity, opacity, kCompressionNoise, 0, cv::THRESH_TOZERO);
  return opacity;
}

}  // namespace fulmar
