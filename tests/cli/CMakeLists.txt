add_library(failing_disk MODULE failing_disk.cpp)
set_target_properties(failing_disk PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
