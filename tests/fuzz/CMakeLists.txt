add_library(fuzz_targets OBJECT targets.cpp)
target_include_directories(fuzz_targets PRIVATE "${XXHASH_INCLUDE_DIR}")
target_link_libraries(fuzz_targets PUBLIC mortise_core mortise_tools)

# Only `./dev fuzz` builds it.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer.cpp mutator.cpp)
target_link_libraries(fuzzer PRIVATE fuzz_targets mortise_core mortise_tools protobuf::libprotobuf)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)

add_executable(findings_tests findings_test.cpp)
target_compile_definitions(findings_tests PRIVATE FINDINGS="${CMAKE_CURRENT_SOURCE_DIR}/findings")
target_link_libraries(findings_tests PRIVATE fuzz_targets mortise_core mortise_tools Catch2::Catch2WithMain)
add_test(NAME fuzz COMMAND findings_tests)
set_tests_properties(fuzz PROPERTIES TIMEOUT 300)

# Both hold the library's code, which looks for the stores relative to its own file.
set_target_properties(fuzzer findings_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
