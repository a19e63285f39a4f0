# The library finds its modules and programs beside itself, so they all go into one folder.

set(FULMAR_HOME lib/fulmar CACHE STRING "That folder, within the prefix")

get_property(parts GLOBAL PROPERTY FULMAR_MODULES)
list(APPEND parts fulmar)
if(FULMAR_TRAINING)
  list(APPEND parts fulmar-train)
endif()
# The same search path serves the build folder. To change it on installing, CMake would pad it with
# empty entries, each of which tells the loader to look for libraries in the current folder.
set_target_properties(fulmar_library ${parts} PROPERTIES INSTALL_RPATH ${FULMAR_ORIGIN}
                      BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS ${parts} DESTINATION ${FULMAR_HOME})
install(TARGETS fulmar_library EXPORT fulmar DESTINATION ${FULMAR_HOME} INCLUDES DESTINATION include)
if(SKBUILD) # A wheel is for Python alone, and pip makes its command.
  return()
endif()

file(CREATE_LINK ../${FULMAR_HOME}/fulmar ${CMAKE_CURRENT_BINARY_DIR}/fulmar.link SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/fulmar.link DESTINATION bin RENAME fulmar)
# Asks the installed program, so that it is never out of date.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/fulmar.bash "eval \"$(fulmar --completion)\"\n")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/fulmar.bash DESTINATION share/bash-completion/completions
        RENAME fulmar)

install(FILES fulmar/jobs/job.h DESTINATION include/fulmar/jobs)
foreach(header error files progress settings table version)
  install(FILES fulmar/core/${header}.h DESTINATION include/fulmar/core)
endforeach()
install(EXPORT fulmar DESTINATION lib/cmake/fulmar NAMESPACE fulmar:: FILE targets.cmake)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(fulmar-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_SOURCE_DIR}/cmake/fulmar-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/fulmar-config-version.cmake DESTINATION lib/cmake/fulmar)
