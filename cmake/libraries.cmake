# Libraries from environment.yml.

foreach(package CLI11 Eigen3 GeographicLib OpenCV SQLiteCpp TBB cereal fmt hwy nlohmann_json
                onnxruntime tomlplusplus)
  find_package(${package} CONFIG REQUIRED)
endforeach()
find_package(OpenSSL REQUIRED)
find_package(Threads REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
if(FULMAR_LEAN) # Those above are in environment-lean.yml too.
  return()
endif()

foreach(package Arrow PROJ Parquet hdf5 netCDF pugixml yaml-cpp)
  find_package(${package} CONFIG REQUIRED)
endforeach()
find_package(LibArchive REQUIRED)
find_package(TIFF REQUIRED) # It comes with OpenCV.
find_package(ZLIB REQUIRED)
if(FULMAR_TRAINING)
  set(kineto_LIBRARY m) # Torch's package warns when it misses this profiler, which is built in.
  find_package(Torch CONFIG REQUIRED)
  find_package(Protobuf CONFIG REQUIRED)
  find_package(ONNX CONFIG REQUIRED)
  find_library(SVM_LIBRARY svm REQUIRED)
  find_library(XGBOOST_LIBRARY xgboost REQUIRED)
  find_package(CURL REQUIRED)
endif()
if(FULMAR_TESTS)
  find_package(GTest CONFIG REQUIRED)
endif()
