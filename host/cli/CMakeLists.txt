find_package(Boost REQUIRED CONFIG COMPONENTS program_options)
find_package(indicators REQUIRED CONFIG)

add_executable(mortise_cli
  ../base/descriptor.cpp
  ../base/file_size_limit.cpp
  ../base/files.cpp
  ../base/write_file.cpp
  bench.cpp
  check_plugin.cpp
  command.cpp
  compare.cpp
  compile.cpp
  data_set.cpp
  dump.cpp
  expectations.cpp
  explain.cpp
  inspect.cpp
  main.cpp
  output.cpp
  plugin_crash.cpp
  plugins.cpp
  profile.cpp
  progress.cpp
  run.cpp
  shared_flags.cpp
  signals.cpp
  tensor_flag.cpp)
set_target_properties(mortise_cli PROPERTIES OUTPUT_NAME mortise)
target_include_directories(mortise_cli PRIVATE ..)
target_link_libraries(mortise_cli PRIVATE Mortise::mortise Boost::program_options indicators::indicators nlohmann_json::nlohmann_json
  ${CMAKE_DL_LIBS})
add_subdirectory(new_plugin)
add_subdirectory(page)
mortise_compile_by_folder(mortise_cli)

add_executable(mortise_worker worker_main.cpp)
target_include_directories(mortise_worker PRIVATE ..)
target_link_libraries(mortise_worker PRIVATE Mortise::mortise)
set_target_properties(mortise_worker PROPERTIES
  OUTPUT_NAME mortise-worker
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/mortise")
add_dependencies(mortise_cli mortise_worker)
