#include "fulmar/formats/instruments/measurements.h"

namespace fulmar {

MeasurementColumns::MeasurementColumns(const TableReader& table, const std::string& prefix) {
  const auto find = [&](const char* name) { return table.find({prefix + name}); };
  area_ = find("area");
  major_ = find("major");
  minor_ = find("minor");
  x_ = find("x");
  y_ = find("y");
  box_x_ = find("bx");
  box_y_ = find("by");
  width_ = find("width");
  height_ = find("height");
  width_px_ = find("bw");
  height_px_ = find("bh");
}

void MeasurementColumns::read(const TableReader& table, double unit_px,
                              ObjectRecord& object) const {
  const auto number = [&](Column column) { return table.number_if_any(column).value_or(NAN); };
  const Box box{number(box_x_), number(box_y_),
                width_px_ ? number(width_px_) : number(width_) * unit_px,
                height_px_ ? number(height_px_) : number(height_) * unit_px};
  if (box.x >= 0 && box.y >= 0 && box.width > 0 && box.height > 0) object.box = box;
  const double area_px = number(area_) * unit_px * unit_px;
  if (!(area_px > 0)) return;
  Shape& shape = object.shape.emplace(NAN, NAN, area_px, number(major_) * unit_px,
                                      number(minor_) * unit_px, NAN);
  if (!object.box || unit_px != 1) return;
  // PlanktoScope gives the centroid in the frame. ZooProcess gives it from the corner of the box.
  const double x = number(x_), y = number(y_);
  const bool is_in_frame = x >= box.x && y >= box.y;
  shape.x_px = is_in_frame ? x : box.x + x - 0.5;
  shape.y_px = is_in_frame ? y : box.y + y - 0.5;
}

}  // namespace fulmar
