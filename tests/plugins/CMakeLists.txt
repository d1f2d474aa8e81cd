mortise_add_test_plugin(aborts_at_load aborts_at_load.c)
mortise_add_test_plugin(counting counting.cpp)
mortise_add_test_plugin(faulty faulty.cpp)
mortise_add_test_plugin(fragile fragile.cpp)
mortise_add_test_plugin(lister lister.cpp)
mortise_add_test_plugin(ported ported.cpp)
mortise_add_test_plugin(scripted scripted.cpp)
mortise_add_test_plugin(skewed skewed.cpp)
mortise_add_test_plugin(subtle subtle.cpp)
mortise_add_test_plugin(versions versions.cpp)

foreach(example IN ITEMS gemm_store int8_store)
  mortise_add_test_plugin(${example} "${PROJECT_SOURCE_DIR}/examples/${example}/store.cpp")
  set_target_properties(${example} PROPERTIES CXX_STANDARD 17)
endforeach()

# One plain C store, and the ways in which it can be spoiled.
foreach(variant IN ITEMS plain shorter_table longer_table other_major null_function no_entry_point unresolved_symbol
                         missing_dependency)
  mortise_add_test_plugin(${variant} c_store.c)
  string(TOUPPER ${variant} macro)
  target_compile_definitions(${variant} PRIVATE ${macro} STORE_NAME="${variant}")
  set_target_properties(${variant} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
endforeach()

add_library(absent_dependency SHARED absent_dependency.c)
set_target_properties(absent_dependency PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(missing_dependency PRIVATE absent_dependency)
set_target_properties(missing_dependency PROPERTIES SKIP_BUILD_RPATH ON)

add_library(leaky MODULE c_store.c absent_dependency.c)
target_link_libraries(leaky PRIVATE Mortise::plugin_sdk)
target_compile_definitions(leaky PRIVATE STORE_NAME="leaky")
set_target_properties(leaky PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test_plugins/leaky")
