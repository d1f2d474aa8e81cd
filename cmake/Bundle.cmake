# Makes an installation stand alone, with private copies of the third-party libraries. bundle.py says how and why.
option(MORTISE_BUNDLE_LIBRARIES "Install private copies of the third-party libraries" ON)
if(NOT MORTISE_BUNDLE_LIBRARIES)
  return()
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
find_program(PATCHELF patchelf REQUIRED DOC "patchelf 0.18 or later")

set(binaries
  "${CMAKE_INSTALL_LIBDIR}/$<TARGET_FILE_NAME:mortise>"
  "${CMAKE_INSTALL_LIBDIR}/mortise/$<TARGET_FILE_NAME:mortise_worker>")
foreach(store IN LISTS shipped_stores)
  list(APPEND binaries "${CMAKE_INSTALL_LIBDIR}/mortise/plugins/$<TARGET_FILE_NAME:${store}>")
endforeach()
if(TARGET mortise_cli)
  list(APPEND binaries "${CMAKE_INSTALL_BINDIR}/$<TARGET_FILE_NAME:mortise_cli>")
endif()

string(CONFIGURE [[
  get_filename_component(prefix "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
  file(GLOB optional RELATIVE "${prefix}"
    "${prefix}/_native.*.so" "${prefix}/@CMAKE_INSTALL_LIBDIR@/mortise/libmortise_onnxruntime.so")
  set(binaries @binaries@ ${optional})
  set(folder "@CMAKE_INSTALL_LIBDIR@/mortise/private")
  message(STATUS "Bundling: ${prefix}/${folder}")
  execute_process(
    COMMAND "@Python_EXECUTABLE@" "@PROJECT_SOURCE_DIR@/scripts/packaging/bundle.py" ${binaries} --into "${folder}"
            --nm "@CMAKE_NM@" --strip "@CMAKE_STRIP@" --patchelf "@PATCHELF@"
    WORKING_DIRECTORY "${prefix}"
    COMMAND_ERROR_IS_FATAL ANY)
  file(GLOB copies RELATIVE "${prefix}" "${prefix}/${folder}/*")
  list(TRANSFORM copies PREPEND "${CMAKE_INSTALL_PREFIX}/")
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES ${copies})
]] code @ONLY)
install(CODE "${code}")
