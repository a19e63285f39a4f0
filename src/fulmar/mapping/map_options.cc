#include "fulmar/mapping/map_options.h"

namespace fulmar {

void MapOptions::declare(Settings& settings) {
  settings.add("cell-size", cell_size_m, "Samples this close together share a map cell")
      .unit("m")
      .range(5, 5000);
  settings.add("cell-height", cell_height_m, "The same in depth").unit("m").range(0.1, 200);
  settings.add("max-cells", max_cells, "Beyond this many cells the oldest are dropped")
      .range(100, 1e6);
  settings.add("memory", memory_hours, "How long a patch lasts, apart from drift and mixing")
      .unit("h")
      .range(0.1, 1e4);
  settings.add("diffusivity", diffusivity_m2_s, "Horizontal mixing, which blurs old samples")
      .unit("m2/s")
      .range(0, 1000);
  settings.add("recall", recall, "The share of organisms that the classifier names rightly")
      .range(0.01, 1);
  settings.add("confusion", confusion, "The share that it gives to other classes").range(0, 0.5);
  settings.add("migration", migrations, "CLASS=METRES: it lies that much deeper by day");
}

}  // namespace fulmar
