find_package(Threads REQUIRED)

# It stays out of lib/, so that the store can find only its bundled copy.
add_library(npu_driver SHARED driver/core.cpp driver/driver.cpp)
mortise_compile_by_folder(npu_driver)
target_include_directories(npu_driver PUBLIC .)
target_link_libraries(npu_driver PUBLIC Mortise::plugin_sdk PRIVATE Threads::Threads)
set_target_properties(npu_driver PROPERTIES
  VERSION 1.0
  SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

mortise_add_plugin(npu filters.cpp partition.cpp program.cpp store.cpp BUNDLE npu_driver)
mortise_compile_by_folder(npu)
set_target_properties(npu PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test_plugins/npu")
mortise_optimize(npu npu_driver)
