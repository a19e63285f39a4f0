# The program for the vehicle: `onboard`, `shore` and `simulate vehicle`, and nothing for ashore.

file(GLOB sources CONFIGURE_DEPENDS fulmar/jobs/onboard/*.cc fulmar/jobs/shore/*.cc)
list(FILTER sources EXCLUDE REGEX "_(test|module)\\.cc$")
foreach(name formats/frames/frame_file formats/frames/frame_writer jobs/frame_pipeline jobs/job
             jobs/onboard jobs/process/learnt_segmenter jobs/process/tracks jobs/simulate_vehicle)
  list(APPEND sources fulmar/${name}.cc)
endforeach()
add_executable(fulmar cli/completion.cc cli/main.cc cli/stale_openmp_file.cc cli/terminal.cc
               ${sources})
target_link_libraries(fulmar PRIVATE fulmar_imaging fulmar_infer fulmar_sim fulmar_store
                      fulmar_tracking CLI11::CLI11)
add_dependencies(programs fulmar)
