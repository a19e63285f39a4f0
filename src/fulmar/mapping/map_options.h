#pragma once

#include <string>
#include <vector>

#include "fulmar/core/settings.h"

namespace fulmar {

struct MapOptions {
  double cell_size_m = 60;
  double cell_height_m = 2;
  int max_cells = 8000;
  double memory_hours = 72;
  double diffusivity_m2_s = 0.5;
  double recall = 1;
  double confusion = 0;
  std::vector<std::string> migrations;  // CLASS=METRES, deeper by day than by night.

  void declare(Settings& settings);
};

}  // namespace fulmar
