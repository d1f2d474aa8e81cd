find_package(Catch2 3 REQUIRED CONFIG)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)

# A plugin alone in build/test_plugins/<name>/, so that a test can load just that one.
function(mortise_add_test_plugin name)
  mortise_add_plugin(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test_plugins/${name}")
endfunction()

# For the stores that check-plugin examines with thousands of cases. No sanitized test does that.
function(mortise_optimize)
  if(NOT MORTISE_SANITIZE)
    foreach(target IN LISTS ARGN)
      target_compile_options(${target} PRIVATE -O3)
    endforeach()
  endif()
endfunction()

add_subdirectory(fuzz)

# All other code here takes far longer to optimise than to run.
add_compile_options(-O0)
add_subdirectory(api)
add_subdirectory(cli)
add_subdirectory(isolation)
add_subdirectory(limits)
add_subdirectory(npu)
add_subdirectory(plugins)
add_subdirectory(single_op)
add_subdirectory(unit)
# `./dev sanitize` runs none of these.
if(NOT MORTISE_SANITIZE)
  add_subdirectory(aarch64)
  add_subdirectory(devices)
  add_subdirectory(peers)
  add_subdirectory(replacing)
  add_subdirectory(thin)
endif()

# One CTest test for each folder of Python tests.
file(GLOB python_tests CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */test_*.py)
list(TRANSFORM python_tests REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
if(NOT MORTISE_BUILD_PYTHON)
  list(REMOVE_ITEM folders package peers provider python replacing)
endif()
if(NOT MORTISE_BUILD_ONNXRUNTIME)
  list(REMOVE_ITEM folders provider)
endif()
# There the other tests run the same kernels natively.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  list(REMOVE_ITEM folders aarch64)
endif()
function(mortise_add_pytest name folder interpreter)
  add_test(NAME ${name} COMMAND "${interpreter}" -m pytest -q "${CMAKE_CURRENT_SOURCE_DIR}/${folder}")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "MORTISE_BUILD_DIR=${PROJECT_BINARY_DIR}" TIMEOUT 1800)
endfunction()
foreach(folder IN LISTS folders)
  if(folder MATCHES "^(peers|provider)$")
    mortise_add_pytest(${folder} ${folder} "${PROJECT_SOURCE_DIR}/.env/peers/bin/python")
  else()
    mortise_add_pytest(${folder} ${folder} "${Python_EXECUTABLE}")
  endif()
endforeach()
if(provider IN_LIST folders)
  mortise_add_pytest(provider_oldest provider "${PROJECT_SOURCE_DIR}/.env/oldest-onnxruntime/bin/python")
endif()

# The longest start first, so that no core is left idle at the end.
set_tests_properties(aicore check kit onnx single_op PROPERTIES COST 100)

# These load libmortise into Python, which was built without the sanitizer and never frees all that it allocates.
if(MORTISE_SANITIZE MATCHES "^address")
  set_property(TEST runtime APPEND PROPERTY ENVIRONMENT "LD_PRELOAD=${MORTISE_ASAN_PRELOAD}" LSAN_OPTIONS=detect_leaks=0)
endif()
