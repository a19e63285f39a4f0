# Libraries from environment.yml.

foreach(package CLI11 Eigen3 GeographicLib PROJ SQLiteCpp TBB cereal fmt hwy netCDF nlohmann_json
                onnxruntime pugixml tomlplusplus yaml-cpp zstd)
  find_package(${package} CONFIG REQUIRED)
endforeach()
find_package(Arrow CONFIG REQUIRED)
find_package(Parquet CONFIG REQUIRED)
find_package(OpenCV CONFIG REQUIRED)
find_package(hdf5 CONFIG REQUIRED)
find_package(LibArchive REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
if(FULMAR_TRAINING)
  set(kineto_LIBRARY m) # Torch's package warns when it misses this profiler, which is built in.
  find_package(Torch CONFIG REQUIRED)
  find_package(Protobuf CONFIG REQUIRED)
  find_package(ONNX CONFIG REQUIRED)
endif()
if(FULMAR_TESTS)
  find_package(GTest CONFIG REQUIRED)
endif()
