# For what the API cannot reach.
add_executable(unit_tests dump_file_test.cpp schemas_test.cpp sdk_test.cpp threads_test.cpp)
set_target_properties(unit_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(unit_tests PRIVATE mortise_core mortise_tools Catch2::Catch2WithMain)
mortise_compile_by_folder(unit_tests)
add_test(NAME unit COMMAND unit_tests)
