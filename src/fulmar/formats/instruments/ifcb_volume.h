#pragma once

#include "fulmar/formats/instruments/ifcb_bin.h"

namespace fulmar {

// The syringe pushes 0.25 mL a minute, and the camera is blind while it handles a trigger, so the
// volume analysed is the flow times (run time - inhibit time).
//
// In version 2 the header and the ADC file each give both times. Either may be wrong: the header's
// time stands unless the ADC's, once repaired, differs by more than 2%, as in ifcb-analysis. An
// estimate that exceeds the syringe is passed over for the next.
struct IfcbVolume {
  std::optional<double> ml;  // Empty without triggers, or if no estimate is possible.
  std::string method;
  std::map<std::string, double> estimates_ml;  // By method.
};

[[nodiscard]] IfcbVolume analysed_volume(const IfcbBin& bin);

}  // namespace fulmar
