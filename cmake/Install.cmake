# What `cmake --install` lays out, and the package that describes it. No installed file records the prefix, so it can
# be moved. The build tree gets the same package, in lib/cmake/Mortise.
#
# A wheel is the components `python` and then `host`. It leaves out `prefix`, since it can hold no symbolic link and has
# its own place for licences.

include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME host)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/Mortise")
set(build_package_dir "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/cmake/Mortise")

# Third-party libraries stay where the build found them, until they are bundled.
# The build tree has the same layout and so the same search paths. CMake would otherwise pad them with empty entries,
# which the loader takes for the working directory.
set_target_properties(mortise mortise_worker ${shipped_stores} PROPERTIES
  INSTALL_RPATH_USE_LINK_PATH ON
  BUILD_WITH_INSTALL_RPATH ON)
set_target_properties(mortise_worker PROPERTIES INSTALL_RPATH "$ORIGIN/..")
if(TARGET mortise_cli)
  file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  set_target_properties(mortise_cli PROPERTIES
    INSTALL_RPATH_USE_LINK_PATH ON
    BUILD_WITH_INSTALL_RPATH ON
    INSTALL_RPATH "$ORIGIN/${bin_to_lib}"
    EXPORT_NAME cli)
  install(TARGETS mortise_cli EXPORT Mortise)
endif()

install(TARGETS mortise mortise_plugin_sdk EXPORT Mortise
  LIBRARY NAMELINK_COMPONENT prefix
  INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(TARGETS mortise_worker DESTINATION "${CMAKE_INSTALL_LIBDIR}/mortise")
install(TARGETS ${shipped_stores} LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/mortise/plugins")
if(TARGET mortise_onnxruntime)
  # Optional, since the first build leaves it out.
  install(TARGETS mortise_onnxruntime LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/mortise" OPTIONAL)
endif()
install(DIRECTORY host/api/include/ plugin_sdk/include/ TYPE INCLUDE)

install(EXPORT Mortise NAMESPACE Mortise:: FILE MortiseTargets.cmake DESTINATION "${package_dir}")
export(EXPORT Mortise NAMESPACE Mortise:: FILE "${build_package_dir}/MortiseTargets.cmake")
write_basic_package_version_file("${build_package_dir}/MortiseConfigVersion.cmake" COMPATIBILITY SameMajorVersion)
install(FILES "${build_package_dir}/MortiseConfigVersion.cmake" DESTINATION "${package_dir}")
foreach(file cmake/MortiseConfig.cmake plugin_sdk/cmake/MortisePlugin.cmake plugin_sdk/cmake/plugin.map)
  configure_file(${file} "${build_package_dir}" COPYONLY)
  install(FILES ${file} DESTINATION "${package_dir}")
endforeach()

file(RELATIVE_PATH lib_to_include "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/mortise.pc.in mortise.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/mortise.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig" COMPONENT prefix)

# The manual, with the examples that it links to. A project that new-plugin writes points to it.
set(manual_dir "${CMAKE_INSTALL_DATADIR}/doc/mortise")
install(FILES README.md CHANGELOG.md CONTRIBUTING.md DESTINATION "${manual_dir}")
install(DIRECTORY docs examples DESTINATION "${manual_dir}" PATTERN build EXCLUDE PATTERN __pycache__ EXCLUDE)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${manual_dir}")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/docs" "${PROJECT_BINARY_DIR}/${manual_dir}/docs" SYMBOLIC)

set(licenses_dir "${CMAKE_INSTALL_DATADIR}/licenses/mortise")
install(FILES LICENSE NOTICE DESTINATION "${licenses_dir}" COMPONENT prefix)
install(DIRECTORY scripts/packaging/licenses/ DESTINATION "${licenses_dir}/licenses" COMPONENT prefix)

include(cmake/Bundle.cmake)
