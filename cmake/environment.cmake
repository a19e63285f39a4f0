# Takes the compiler and the libraries from the environment FULMAR_ENV, and none from the system.
# Included before project().

if(SKBUILD AND NOT FULMAR_ENV) # pip: the environment that its Python comes from.
  execute_process(COMMAND ${Python_EXECUTABLE} -c "import sys; print(sys.base_prefix, end='')"
                  OUTPUT_VARIABLE FULMAR_ENV)
  if(NOT EXISTS ${FULMAR_ENV}/include/onnxruntime)
    message(FATAL_ERROR "${FULMAR_ENV} lacks fulmar's libraries. Install inside the environment "
                        "of environment.yml; see docs/install.md.")
  endif()
endif()
if(FULMAR_ENV)
  set(CMAKE_C_COMPILER ${FULMAR_ENV}/bin/gcc)
  set(CMAKE_CXX_COMPILER ${FULMAR_ENV}/bin/g++)
  if(FULMAR_SANITIZERS) # Clang builds with them in a quarter of GCC's time.
    set(CMAKE_CXX_COMPILER ${FULMAR_ENV}/bin/clang++-22)
  endif()
  set(CMAKE_CXX_COMPILER_LAUNCHER ${FULMAR_ENV}/bin/ccache base_dir=${CMAKE_SOURCE_DIR} hash_dir=false)
  set(CMAKE_LINKER_TYPE MOLD)
  set(CMAKE_IGNORE_PREFIX_PATH / /usr /usr/local)
  list(PREPEND CMAKE_PREFIX_PATH ${FULMAR_ENV})
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "")
