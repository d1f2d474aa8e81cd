# Defines mortise_python, which is mortise._native, and puts it in the folder ${package}. From Python 3.12 on, it uses
# only the stable ABI.
find_package(Python 3.11 REQUIRED
  COMPONENTS Interpreter Development.Module NumPy
  OPTIONAL_COMPONENTS Development.SABIModule)
if(NOT nanobind_ROOT)
  execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
find_package(nanobind 2.10 REQUIRED CONFIG)

file(GLOB native_sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/native/*.cpp")
nanobind_add_module(mortise_python STABLE_ABI NB_DOMAIN mortise NB_SUPPRESS_WARNINGS NOMINSIZE ${native_sources})
# The name of nanobind's own library depends on the ABI.
get_target_property(nanobind_library mortise_python LINK_LIBRARIES)
set_target_properties(${nanobind_library} PROPERTIES
  COMPILE_WARNING_AS_ERROR OFF
  UNITY_BUILD ON
  UNITY_BUILD_BATCH_SIZE 0)

target_link_libraries(mortise_python PRIVATE Mortise::mortise Python::NumPy)
target_compile_definitions(mortise_python PRIVATE NPY_NO_DEPRECATED_API=NPY_1_23_API_VERSION)
target_link_options(mortise_python PRIVATE LINKER:--exclude-libs,ALL)
mortise_compile_by_folder(mortise_python)
set_target_properties(mortise_python PROPERTIES
  OUTPUT_NAME _native
  LIBRARY_OUTPUT_DIRECTORY "${package}"
  INSTALL_RPATH "$ORIGIN/lib"
  INSTALL_RPATH_USE_LINK_PATH ON
  BUILD_WITH_INSTALL_RPATH ON)
