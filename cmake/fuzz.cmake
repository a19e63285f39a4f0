# The parsers of what comes from a vehicle, with their tests and little else, so that the sanitize
# preset builds them quickly.

file(GLOB sources CONFIGURE_DEPENDS fulmar/formats/table/*.cc)
foreach(name core/files core/geodesy core/parse_time core/table core/text core/time ocean/dvl
             vehicle/imc_codec vehicle/imc_codec_test vehicle/telemetry vehicle/shore_inbox
             vehicle/shore_messages vehicle/shore_messages_test vehicle/shore_seal formats/lsf
             formats/neptus_csv formats/pd0 formats/pd0_test formats/table_reader
             formats/vehicle_log formats/vehicle_log_test)
  list(APPEND sources fulmar/${name}.cc)
endforeach()
add_executable(vehicle_fuzz EXCLUDE_FROM_ALL testing/testing.cc ${sources})
target_compile_options(vehicle_fuzz PRIVATE -O0) # Compiling costs more than running.
target_link_libraries(vehicle_fuzz PRIVATE fmt::fmt nlohmann_json::nlohmann_json
                      ${GeographicLib_LIBRARIES} OpenSSL::Crypto ZLIB::ZLIB GTest::gtest_main)

if(FULMAR_SANITIZERS) # For everything else.
  include(${PROJECT_SOURCE_DIR}/cmake/sanitize.cmake)
endif()
