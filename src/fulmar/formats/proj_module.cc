// Makes the module depend on the library. See on_demand.h.

#include <proj.h>

extern "C" const char* fulmar_proj_version() { return proj_info().version; }
