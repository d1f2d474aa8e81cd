# test_kernels.py cross-compiles this file. The target only gives clang-tidy its flags.
add_library(aarch64_kernels OBJECT EXCLUDE_FROM_ALL kernels.cpp)
target_include_directories(aarch64_kernels PRIVATE "${PROJECT_SOURCE_DIR}/plugins/aicore")
target_link_libraries(aarch64_kernels PRIVATE Mortise::plugin_sdk)
