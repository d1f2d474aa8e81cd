# The package is a prefix too, with bin and lib inside it. In build/python those and the sources are links.
set(package "${CMAKE_CURRENT_BINARY_DIR}/mortise")
include(Module.cmake)
add_dependencies(mortise_python mortise_product)

file(GLOB sources CONFIGURE_DEPENDS mortise/*.py mortise/*.pyi mortise/py.typed)
set(subpackage "${CMAKE_CURRENT_SOURCE_DIR}/mortise/_onnxruntime")
file(MAKE_DIRECTORY "${package}")
foreach(original IN LISTS sources subpackage CMAKE_RUNTIME_OUTPUT_DIRECTORY CMAKE_LIBRARY_OUTPUT_DIRECTORY)
  cmake_path(GET original FILENAME name)
  file(CREATE_LINK "${original}" "${package}/${name}" SYMBOLIC)
endforeach()

install(TARGETS mortise_python LIBRARY DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
install(FILES ${sources} DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY "${subpackage}" DESTINATION . COMPONENT python EXCLUDE_FROM_ALL PATTERN __pycache__ EXCLUDE)

# mortise_python_abi3 puts the module for Python 3.12 and later beside that for 3.11, which prefers its own.
if(Python_VERSION VERSION_GREATER_EQUAL 3.12)
  add_custom_target(mortise_python_abi3 DEPENDS mortise_python)
  return()
endif()
set(MORTISE_STABLE_ABI_PYTHON "${PROJECT_SOURCE_DIR}/.env/python3.12/bin/python"
  CACHE FILEPATH "Python 3.12 with NumPy, for the target mortise_python_abi3")
set(settings "-DPython_EXECUTABLE=${MORTISE_STABLE_ABI_PYTHON}" "-DMortise_DIR=${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/cmake/Mortise")
foreach(name IN ITEMS CMAKE_BUILD_TYPE CMAKE_CXX_COMPILER CMAKE_CXX_COMPILER_LAUNCHER CMAKE_CXX_FLAGS CMAKE_CXX_FLAGS_RELEASE
                      CMAKE_CXX_SCAN_FOR_MODULES CMAKE_CXX_STANDARD CMAKE_CXX_STANDARD_LIBRARIES CMAKE_MODULE_LINKER_FLAGS
                      nanobind_ROOT package)
  list(APPEND settings "-D${name}=${${name}}")
endforeach()
include(ExternalProject)
ExternalProject_Add(mortise_python_abi3
  SOURCE_DIR "${CMAKE_CURRENT_SOURCE_DIR}/stable_abi"
  PREFIX "${PROJECT_BINARY_DIR}/stable_abi"
  CMAKE_ARGS --log-level=WARNING ${settings}
  INSTALL_COMMAND ""
  BUILD_ALWAYS ON
  EXCLUDE_FROM_ALL ON
  DEPENDS mortise)
install(PROGRAMS "${package}/_native.abi3.so" DESTINATION . COMPONENT stable_abi EXCLUDE_FROM_ALL)
