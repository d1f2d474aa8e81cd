cmake_minimum_required(VERSION 3.18)
project(int8_store LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(Mortise REQUIRED CONFIG)
mortise_add_plugin(int8_store store.cpp)

enable_testing()
add_test(NAME conformance COMMAND Mortise::cli check-plugin "$<TARGET_FILE:int8_store>")
