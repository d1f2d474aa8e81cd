cmake_minimum_required(VERSION 3.28)
include(cmake/CondaToolchain.cmake)
project(Mortise VERSION 1.0.0 LANGUAGES C CXX)

include(CMakeDependentOption)
option(MORTISE_THIN "Build only a library that runs models, without the tools, the command and Ascend's operators" OFF)
cmake_dependent_option(MORTISE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL} "NOT MORTISE_THIN" OFF)
cmake_dependent_option(MORTISE_BUILD_PYTHON "Build the Python package" ${PROJECT_IS_TOP_LEVEL} "NOT MORTISE_THIN" OFF)
cmake_dependent_option(MORTISE_BUILD_ONNXRUNTIME "Build the execution provider for ONNX Runtime" ${PROJECT_IS_TOP_LEVEL}
  "NOT MORTISE_THIN" OFF)
option(MORTISE_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${MORTISE_WARNINGS_AS_ERRORS})
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
# Before glibc 2.34, threads and dlopen have libraries of their own.
string(APPEND CMAKE_C_STANDARD_LIBRARIES " -pthread -ldl")
string(APPEND CMAKE_CXX_STANDARD_LIBRARIES " -pthread -ldl")
# Packages differ in this. Left to them, the second configuring of a tree would change the flags and compile all again.
set(THREADS_PREFER_PTHREAD_FLAG ON)

# The build tree has the layout of an installation, so the library finds its stores the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

# Not lib64, unless a packager asks for it: the layout is the same on every distribution.
set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "Where libmortise and the stores go, relative to the prefix")
include(GNUInstallDirs)

include(cmake/CompileByFolder.cmake)
include(cmake/EmbedText.cmake)
include(cmake/Onnx.cmake)

set(shipped_stores aicore aicpu host_cpu)

add_subdirectory(plugin_sdk)
add_subdirectory(host)
add_subdirectory(plugins)

# All that a user runs, without the tests.
add_custom_target(mortise_product)
add_dependencies(mortise_product mortise_worker ${shipped_stores})
if(TARGET mortise_cli)
  add_dependencies(mortise_product mortise_cli)
endif()

if(MORTISE_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(MORTISE_BUILD_ONNXRUNTIME)
  add_subdirectory(integrations/onnxruntime)
  if(MORTISE_BUILD_PYTHON)
    add_dependencies(mortise_python mortise_onnxruntime)
  endif()
endif()

include(cmake/Install.cmake)

if(MORTISE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
