cmake_minimum_required(VERSION 3.18)
project(OpenClStore LANGUAGES CXX)

find_package(OpenCL 1.2 REQUIRED)
find_package(Mortise QUIET)
if(NOT Mortise_FOUND)
  include(FetchContent)
  FetchContent_Declare(mortise_plugin_sdk SOURCE_DIR "${CMAKE_CURRENT_SOURCE_DIR}/../../plugin_sdk")
  FetchContent_MakeAvailable(mortise_plugin_sdk)
endif()

# The library carries its kernels as one string, which the driver compiles for the device.
set(program "")
foreach(file arguments.h operands.cl concat.cl elementwise.cl product.cl window.cl)
  file(READ "kernels/${file}" text)
  string(APPEND program "#line 1 \"${file}\"\n${text}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "kernels/${file}")
endforeach()
configure_file(src/program_source.cpp.in program_source.cpp @ONLY)

mortise_add_plugin(opencl
  src/accelerator.cpp src/concat.cpp src/elementwise.cpp src/product.cpp src/queue.cpp src/store.cpp src/window.cpp
  src/work.cpp "${CMAKE_CURRENT_BINARY_DIR}/program_source.cpp")
target_include_directories(opencl PRIVATE kernels)
target_link_libraries(opencl PRIVATE OpenCL::OpenCL)
