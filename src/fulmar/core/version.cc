#include "fulmar/core/version.h"

namespace fulmar {

std::string_view version() { return FULMAR_VERSION; }

}  // namespace fulmar
