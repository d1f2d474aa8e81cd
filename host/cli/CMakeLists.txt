find_package(Boost REQUIRED CONFIG COMPONENTS program_options)
find_package(indicators REQUIRED CONFIG)

add_executable(mortise_cli
  ../base/descriptor.cpp
  ../base/file_size_limit.cpp
  ../base/files.cpp
  ../base/write_file.cpp
  ../tools/output/output.cpp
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
  new_plugin.cpp
  option_flags.cpp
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
# These tools need only the public API, so they are linked into the command and not into the library.
add_subdirectory(../tools/new_plugin new_plugin)
add_subdirectory(../tools/page page)
mortise_compile_by_folder(mortise_cli)
add_dependencies(mortise_cli mortise_worker)
