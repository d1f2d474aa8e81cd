find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 2.10 REQUIRED CONFIG)

nanobind_add_module(mortise_python NB_DOMAIN mortise NB_SUPPRESS_WARNINGS NOMINSIZE
  native/arrays.cpp native/calls.cpp native/interrupt.cpp native/maps.cpp native/module.cpp native/runs.cpp
  native/sessions.cpp native/tensors.cpp)
set_target_properties(nanobind-static PROPERTIES COMPILE_WARNING_AS_ERROR OFF)
target_link_libraries(mortise_python PRIVATE Mortise::mortise Python::NumPy)
target_compile_definitions(mortise_python PRIVATE NPY_NO_DEPRECATED_API=NPY_1_23_API_VERSION)
target_link_options(mortise_python PRIVATE LINKER:--exclude-libs,ALL)
mortise_compile_by_folder(mortise_python)
add_dependencies(mortise_python mortise_product)

# The package is a prefix too, with bin and lib inside it. In build/python those and the sources are links.
set(package "${CMAKE_CURRENT_BINARY_DIR}/mortise")
set_target_properties(mortise_python PROPERTIES
  OUTPUT_NAME _native
  LIBRARY_OUTPUT_DIRECTORY "${package}"
  INSTALL_RPATH "$ORIGIN/lib"
  INSTALL_RPATH_USE_LINK_PATH ON
  BUILD_WITH_INSTALL_RPATH ON)
file(GLOB sources CONFIGURE_DEPENDS mortise/*.py mortise/*.pyi mortise/py.typed)
file(MAKE_DIRECTORY "${package}")
foreach(original IN LISTS sources CMAKE_RUNTIME_OUTPUT_DIRECTORY CMAKE_LIBRARY_OUTPUT_DIRECTORY)
  cmake_path(GET original FILENAME name)
  file(CREATE_LINK "${original}" "${package}/${name}" SYMBOLIC)
endforeach()

install(TARGETS mortise_python LIBRARY DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
install(FILES ${sources} DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
