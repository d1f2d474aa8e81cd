# Defines ONNX::onnx, and mortise_protobuf, the protobuf runtime that goes with it.
#
# ONNX 1.24 corrected the meaning of operators in older opsets, so an earlier library will not do. Unless a recent one
# is installed, this builds ONNX's source package. To build without a network, unpack that package and give its folder
# as FETCHCONTENT_SOURCE_DIR_ONNX.
find_package(Protobuf REQUIRED CONFIG)
add_library(mortise_protobuf INTERFACE)

find_package(ONNX 1.24 QUIET CONFIG)
if(ONNX_FOUND)
  target_link_libraries(mortise_protobuf INTERFACE protobuf::libprotobuf)
  return()
endif()

# The sanitized builds take the library from the ordinary one. Instrumenting it would add a third to their time.
if(MORTISE_ONNX_FROM)
  add_library(ONNX::onnx STATIC IMPORTED GLOBAL)
  set_target_properties(ONNX::onnx PROPERTIES IMPORTED_LOCATION "${MORTISE_ONNX_FROM}/onnx-build/libonnx.a")
  target_include_directories(ONNX::onnx INTERFACE "${MORTISE_ONNX_FROM}/onnx-src" "${MORTISE_ONNX_FROM}/onnx-build")
  target_compile_definitions(ONNX::onnx INTERFACE
    ONNX_ML=1 ONNX_NAMESPACE=mortise_onnx ONNX_USE_LITE_PROTO=1 __ONNX_NO_DOC_STRINGS)
  target_link_libraries(ONNX::onnx INTERFACE "${MORTISE_ONNX_FROM}/onnx-build/libonnx_proto.a" protobuf::libprotobuf-lite)
  target_link_libraries(mortise_protobuf INTERFACE protobuf::libprotobuf-lite)
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/PipDownload.cmake")

block()
  set(requirements "${CMAKE_CURRENT_LIST_DIR}/onnx-requirements.txt")
  mortise_read_pin("${requirements}" version hash)
  set(archive "${PROJECT_BINARY_DIR}/_deps/onnx-${version}.tar.gz")
  if(NOT FETCHCONTENT_SOURCE_DIR_ONNX)
    mortise_pip_download("${requirements}" "${archive}")
  endif()

  # A static library in a namespace of ours, with lite messages, which register nothing with protobuf. It can then share
  # a process with any other copy of ONNX.
  set(BUILD_SHARED_LIBS OFF)
  set(ONNX_NAMESPACE mortise_onnx)
  set(ONNX_USE_LITE_PROTO ON)
  set(ONNX_ML ON)
  set(ONNX_INSTALL OFF)
  set(ONNX_USE_UNITY_BUILD ON)
  set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)
  set(CMAKE_MESSAGE_LOG_LEVEL WARNING)
  include(FetchContent)
  FetchContent_Declare(onnx URL "${archive}" URL_HASH SHA256=${hash} EXCLUDE_FROM_ALL SYSTEM)
  FetchContent_MakeAvailable(onnx)

  # Every process would copy the operators' documentation at start-up.
  target_compile_definitions(onnx PUBLIC __ONNX_NO_DOC_STRINGS)
  # Nearly all of its code defines schemas and runs once. -O1 compiles that in half the time.
  target_compile_options(onnx PRIVATE -w -O1)
  if(MORTISE_SANITIZE)
    # Its sums of huge sizes wrap, and the limits on a tensor then refuse the result.
    target_compile_options(onnx PRIVATE -fno-sanitize=signed-integer-overflow,float-cast-overflow)
  endif()
endblock()

add_library(ONNX::onnx ALIAS onnx)
target_link_libraries(mortise_protobuf INTERFACE protobuf::libprotobuf-lite)
