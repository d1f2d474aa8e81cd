mortise_add_test_plugin(unofficial unofficial_store.cpp)

# The API shows no schema, so this links the host's objects.
add_executable(print_schemas print_schemas.cpp)
set_target_properties(print_schemas PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(print_schemas PRIVATE mortise_core mortise_tools)
