#pragma once

#include "fulmar/formats/table_reader.h"
#include "fulmar/store/records.h"

namespace fulmar {

// The columns in which ZooProcess, and the programs that copy it, give an object's box and shape.
class MeasurementColumns {
 public:
  // `prefix` is "object_" in an EcoTaxa table.
  MeasurementColumns(const TableReader& table, const std::string& prefix);

  // `unit_px` is the table's unit of length in pixels. A cell that is no number counts as absent.
  void read(const TableReader& table, double unit_px, ObjectRecord& object) const;

 private:
  Column area_, major_, minor_, x_, y_, box_x_, box_y_, width_, height_, width_px_, height_px_;
};

}  // namespace fulmar
