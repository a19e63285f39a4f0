# The optional module for GenICam cameras. conda-forge has no Aravis, so it comes from the system
# (Debian: libaravis-dev), and only this module sees the system's headers.

set(system_libraries /usr/lib/${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
if(EXISTS ${system_libraries}/libaravis-0.8.so)
  fulmar_module(genicam fulmar/jobs/onboard/genicam_module.cc fmt::fmt)
  # By its path: as a search path the system's folder would hide the environment's libraries.
  # GLib's symbols come with Aravis when it is loaded.
  target_link_options(fulmar-genicam PRIVATE
                      LINKER:--no-as-needed,${system_libraries}/libaravis-0.8.so,--as-needed)
  target_include_directories(fulmar-genicam SYSTEM PRIVATE /usr/include/aravis-0.8
                             /usr/include/glib-2.0 ${system_libraries}/glib-2.0/include)
endif()
