cmake_minimum_required(VERSION 3.28)
project(fulmar VERSION 0.1.0 LANGUAGES C CXX)

option(FULMAR_TRAINING "Build fulmar-train, which needs LibTorch" ON)
option(FULMAR_TESTS "Build the tests and benchmarks" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fno-math-errno
                    -fno-semantic-interposition)
add_link_options(LINKER:--as-needed)

include(cmake/targets.cmake)
include(cmake/libraries.cmake)
add_subdirectory(src)
if(FULMAR_TESTS)
  add_subdirectory(bench)
endif()
