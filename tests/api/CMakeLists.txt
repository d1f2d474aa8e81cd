add_executable(api_tests abi_layout_test.cpp allocations.cpp decoding_test.cpp float16_test.cpp load_test.cpp models.cpp
  options_test.cpp outputs_test.cpp parts_test.cpp session_test.cpp state_test.cpp values_test.cpp)
set_target_properties(api_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_definitions(api_tests PRIVATE TEST_PLUGINS="${PROJECT_BINARY_DIR}/test_plugins")
target_link_libraries(api_tests PRIVATE Mortise::mortise Catch2::Catch2WithMain ONNX::onnx)
mortise_compile_by_folder(api_tests)
add_test(NAME api COMMAND api_tests)
