# The library that MORTISE_THIN builds, under another name, with the C example as its user.
mortise_add_host_library(mortise_thin mortise_no_tools)
add_executable(embed_thin "${PROJECT_SOURCE_DIR}/examples/embed_c/main.c")
target_link_libraries(embed_thin PRIVATE mortise_thin)
set_target_properties(embed_thin PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
