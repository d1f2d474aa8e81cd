cmake_minimum_required(VERSION 3.18)
project(gemm_store LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(Mortise REQUIRED CONFIG)
mortise_add_plugin(gemm_store store.cpp)

enable_testing()
add_test(NAME conformance COMMAND Mortise::cli check-plugin "$<TARGET_FILE:gemm_store>")
