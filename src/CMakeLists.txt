# One library for each folder. A folder links only those above it.

include_directories(${CMAKE_CURRENT_SOURCE_DIR})

fulmar_folder(core fmt::fmt nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus
              ${GeographicLib_LIBRARIES} ${UTF8PROC_LIBRARY} OpenSSL::Crypto Threads::Threads
              ${CMAKE_DL_LIBS})
target_include_directories(fulmar_core PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
set_source_files_properties(fulmar/core/version.cc PROPERTIES
                            COMPILE_DEFINITIONS FULMAR_VERSION="${PROJECT_VERSION}")

fulmar_folder(geometry fulmar_core opencv_core opencv_imgproc)

fulmar_folder(imaging fulmar_geometry hwy::hwy)
set_source_files_properties(fulmar/imaging/phase_congruency.cc PROPERTIES COMPILE_OPTIONS
                            "-O3;-fno-trapping-math;-fno-math-errno")

fulmar_folder(tracking fulmar_geometry)

fulmar_folder(similarity fulmar_core Eigen3::Eigen hwy::hwy TBB::tbb)
# So that the loops over an embedding become vector instructions.
set_source_files_properties(fulmar/similarity/directions.cc PROPERTIES
                            COMPILE_OPTIONS "-O3;-ffinite-math-only;-fno-signed-zeros")
set_source_files_properties(fulmar/labelling/embeddings.cc PROPERTIES COMPILE_OPTIONS -O3)

fulmar_folder(ocean fulmar_core Eigen3::Eigen TBB::tbb)
# So that the loops over particles, which clamp, become vector instructions.
set_source_files_properties(fulmar/ocean/field_window.cc fulmar/ocean/drift_step.cc PROPERTIES
                            COMPILE_OPTIONS "-O3;-fno-trapping-math")

fulmar_folder(evaluate fulmar_geometry fulmar_similarity)

fulmar_folder(vehicle fulmar_ocean OpenSSL::Crypto)

fulmar_folder(traits fulmar_imaging)

fulmar_folder(infer fulmar_evaluate fulmar_traits onnxruntime::onnxruntime)
fulmar_embed(fulmar_infer bundled_model ${PROJECT_SOURCE_DIR}/models/bundled.onnx)

fulmar_folder(ecology fulmar_core)

fulmar_folder(mapping fulmar_ocean)

fulmar_folder(planning fulmar_mapping)

fulmar_folder(mission fulmar_planning fulmar_vehicle cereal::cereal)

fulmar_folder(sim fulmar_mission fulmar_geometry)
set_source_files_properties(fulmar/sim/scene.cc PROPERTIES COMPILE_OPTIONS -O3) # Vectorises.

fulmar_folder(store fulmar_geometry fulmar_ecology SQLiteCpp opencv_imgcodecs)
fulmar_embed(fulmar_store schema ${CMAKE_CURRENT_SOURCE_DIR}/fulmar/store/schema.sql)

include(${PROJECT_SOURCE_DIR}/cmake/aravis.cmake)
if(FULMAR_LEAN)
  include(${PROJECT_SOURCE_DIR}/cmake/lean.cmake)
  return()
endif()

fulmar_folder(formats fulmar_evaluate fulmar_store fulmar_traits fulmar_ocean fulmar_vehicle fulmar_imaging opencv_imgcodecs
              netCDF::netcdf PROJ::proj LibArchive::LibArchive ZLIB::ZLIB pugixml::pugixml
              TIFF::TIFF yaml-cpp::yaml-cpp)

fulmar_embed(fulmar_formats trait_equations
             ${CMAKE_CURRENT_SOURCE_DIR}/fulmar/formats/trait_equations.csv)

fulmar_module(netcdf fulmar/formats/netcdf_module.cc netCDF::netcdf)
fulmar_module(proj fulmar/formats/proj_module.cc PROJ::proj)
fulmar_module(parquet fulmar/formats/exports/parquet_module.cc Parquet::parquet_shared)
add_dependencies(fulmar_formats fulmar-parquet)
add_dependencies(fulmar_formats fulmar-netcdf fulmar-proj)
fulmar_module(hdf5 fulmar/formats/instruments/hdf5_module.cc hdf5-shared fmt::fmt)
add_dependencies(fulmar_formats fulmar-hdf5)

fulmar_folder(labelling fulmar_formats fulmar_similarity)

if(FULMAR_TRAINING)
  fulmar_folder(networks fulmar_core torch)
  fulmar_folder(training fulmar_formats fulmar_infer fulmar_evaluate fulmar_networks TBB::tbb
                ONNX::onnx_proto CURL::libcurl opencv_ml ${SVM_LIBRARY} ${XGBOOST_LIBRARY})
  add_executable(fulmar-train cli/stale_openmp_file.cc cli/train_main.cc)
  target_link_libraries(fulmar-train PRIVATE fulmar_training)
  add_dependencies(programs fulmar-train)
endif()

if(TARGET opencv_videoio)
  fulmar_module(video fulmar/formats/frames/video_module.cc opencv_videoio)
endif()

# Objects, not an archive: a job registers itself, so nothing refers to it by name.
fulmar_folder(jobs OBJECT fulmar_formats fulmar_sim fulmar_infer fulmar_evaluate fulmar_tracking
              fulmar_labelling TBB::tbb)

include(${PROJECT_SOURCE_DIR}/cmake/web.cmake)
fulmar_embed_web(fulmar_jobs report)

include(${PROJECT_SOURCE_DIR}/cmake/server.cmake)

# One library behind every door: the command line, Python and other people's C++.
add_library(fulmar_library SHARED)
set_target_properties(fulmar_library PROPERTIES OUTPUT_NAME fulmar EXPORT_NAME fulmar)
target_link_libraries(fulmar_library PRIVATE fulmar_jobs fulmar_server PUBLIC fmt::fmt)
target_include_directories(fulmar_library PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_compile_features(fulmar_library INTERFACE cxx_std_20)
# Calls within it are settled now, and not each time that it is loaded.
target_link_options(fulmar_library PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:-Bsymbolic-functions,-z,defs>)

add_executable(fulmar cli/completion.cc cli/main.cc cli/stale_openmp_file.cc cli/terminal.cc)
target_link_libraries(fulmar PRIVATE fulmar_library CLI11::CLI11)
add_dependencies(programs fulmar)
include(${PROJECT_SOURCE_DIR}/cmake/install.cmake)

if(FULMAR_TESTS)
  add_library(fulmar_testing STATIC testing/testing.cc)
  target_link_libraries(fulmar_testing PUBLIC fulmar_core GTest::gtest)
  include(${PROJECT_SOURCE_DIR}/cmake/fuzz.cmake)
endif()
