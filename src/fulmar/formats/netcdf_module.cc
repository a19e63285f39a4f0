// Makes the module depend on the library. See on_demand.h.

#include <netcdf.h>

extern "C" const char* fulmar_netcdf_version() { return nc_inq_libvers(); }
