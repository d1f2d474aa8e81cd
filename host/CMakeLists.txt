find_package(Boost REQUIRED CONFIG)
find_package(nlohmann_json REQUIRED CONFIG)
find_package(spdlog REQUIRED CONFIG)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)

file(GLOB protos CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/proto/*.proto")
add_library(mortise_proto STATIC ${protos})
protobuf_generate(TARGET mortise_proto IMPORT_DIRS "${PROJECT_SOURCE_DIR}/proto" PLUGIN_OPTIONS lite)
target_include_directories(mortise_proto SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(mortise_proto PUBLIC mortise_protobuf)

include("${PROJECT_SOURCE_DIR}/cmake/OnnxSchemas.cmake")
mortise_list_onnx_schemas("${CMAKE_CURRENT_BINARY_DIR}/onnx_schemas.inc")

# An object library of the sources in these folders, without their subfolders. Unit tests and fuzzers link them too.
function(mortise_add_host_objects name)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${patterns})
  add_library(${name} OBJECT ${sources})
  target_include_directories(${name} PUBLIC . api/include PRIVATE "${XXHASH_INCLUDE_DIR}")
  target_compile_definitions(${name} PRIVATE BOOST_DLL_USE_STD_FS MORTISE_VERSION="${PROJECT_VERSION}"
    MORTISE_SHIPPED_STORES="$<JOIN:${shipped_stores},$<COMMA>>")
  target_link_libraries(${name} PUBLIC
    Mortise::plugin_sdk mortise_proto Boost::headers nlohmann_json::nlohmann_json ONNX::onnx
    spdlog::spdlog "${XXHASH_LIBRARY}" ${CMAKE_DL_LIBS})
  # GCC cannot follow a std::optional that holds a vector.
  target_compile_options(${name} PUBLIC $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  mortise_compile_by_folder(${name})
endfunction()

# `extensions` are the objects that define what api/extensions.hpp declares.
function(mortise_add_host_library name extensions)
  set(host "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  add_library(${name} SHARED)
  target_include_directories(${name} INTERFACE $<BUILD_INTERFACE:${host}/api/include>)
  target_link_libraries(${name} PUBLIC Mortise::plugin_sdk PRIVATE mortise_core ${extensions})
  # It is never unloaded, since its threads live on.
  target_link_options(${name} PRIVATE
    "LINKER:--version-script=${host}/api/exports.map" LINKER:--no-undefined LINKER:-z,nodelete)
  set_target_properties(${name} PROPERTIES SOVERSION 1 LINK_DEPENDS "${host}/api/exports.map")
endfunction()

mortise_add_host_objects(mortise_core
  base graph graph/onnx ops ops/bounds ops/onnx ops/microsoft ops/ml frontend registry registry/isolation
  registry/loading compiler planner runtime runtime/file api)
mortise_add_host_objects(mortise_no_tools api/thin)
set_target_properties(mortise_no_tools PROPERTIES EXCLUDE_FROM_ALL ON)

if(MORTISE_THIN)
  mortise_add_host_library(mortise mortise_no_tools)
else()
  mortise_add_host_objects(mortise_tools ops/ascend frontend/single_op tools tools/api tools/check
    tools/check/generate tools/compare tools/dump)
  mortise_add_host_library(mortise mortise_tools)
endif()
add_library(Mortise::mortise ALIAS mortise)

add_executable(mortise_worker worker_main.cpp)
target_include_directories(mortise_worker PRIVATE .)
target_link_libraries(mortise_worker PRIVATE Mortise::mortise)
set_target_properties(mortise_worker PROPERTIES
  OUTPUT_NAME mortise-worker
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/mortise")

if(NOT MORTISE_THIN)
  add_subdirectory(cli)
endif()
