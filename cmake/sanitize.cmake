# Adds the sanitizers to every target of src/. Compiling costs more than running here, so only the
# folders that do arithmetic are optimised, and the large headers are compiled once.

set(arithmetic "^fulmar_(geometry|imaging|similarity|ocean|evaluate|ecology|mapping|planning|sim|traits|headers_O1)$")
foreach(level O0 O1)
  add_library(fulmar_headers_${level} OBJECT EXCLUDE_FROM_ALL fulmar/core/version.cc)
  target_link_libraries(fulmar_headers_${level} PRIVATE fmt::fmt opencv_core)
  target_precompile_headers(fulmar_headers_${level} PRIVATE <algorithm> <chrono> <filesystem>
                            <fstream> <functional> <map> <numeric> <set> <span> <unordered_map>
                            <variant> <fmt/ranges.h> <nlohmann/json.hpp> <opencv2/core.hpp>)
endforeach()

# A sanitizer's functions are in the program, so the library cannot settle all of its calls.
set_target_properties(fulmar_library PROPERTIES LINK_OPTIONS "")

get_directory_property(targets BUILDSYSTEM_TARGETS)
foreach(target ${targets})
  set(level O0)
  if(target MATCHES ${arithmetic})
    set(level O1)
  endif()
  set_target_properties(${target} PROPERTIES COMPILE_OPTIONS -${level})
  get_target_property(type ${target} TYPE)
  if(type STREQUAL EXECUTABLE) # As the headers were compiled, and not with -fPIE.
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_compile_options(${target} PRIVATE -fPIC)
  endif()
  target_compile_options(${target} PRIVATE -fsanitize=${FULMAR_SANITIZERS} -w)
  target_link_options(${target} PRIVATE -fsanitize=${FULMAR_SANITIZERS} LINKER:-rpath,${FULMAR_ENV}/lib)
  target_include_directories(${target} SYSTEM PRIVATE ${FULMAR_ENV}/include)
  if(target MATCHES ^fulmar_headers)
    continue()
  endif()
  target_precompile_headers(${target} REUSE_FROM fulmar_headers_${level})
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    get_source_file_property(own_options ${source} COMPILE_OPTIONS)
    if(own_options)
      set_source_files_properties(${source} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
endforeach()
