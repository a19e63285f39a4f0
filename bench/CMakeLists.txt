# Each NAME_bench.cc is a program that prints its figures beside their baselines.
file(GLOB sources CONFIGURE_DEPENDS *_bench.cc)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE fulmar_formats fulmar_sim fulmar_infer fulmar_evaluate)
  add_dependencies(benchmarks ${name})
endforeach()
