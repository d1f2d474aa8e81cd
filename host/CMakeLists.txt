find_package(Boost REQUIRED CONFIG)
find_package(nlohmann_json REQUIRED CONFIG)
find_package(spdlog REQUIRED CONFIG)
find_package(TBB REQUIRED CONFIG)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)

file(GLOB protos CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/proto/*.proto")
add_library(mortise_proto STATIC ${protos})
protobuf_generate(TARGET mortise_proto IMPORT_DIRS "${PROJECT_SOURCE_DIR}/proto" PLUGIN_OPTIONS lite)
target_include_directories(mortise_proto SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(mortise_proto PUBLIC mortise_protobuf)

set(folders base graph frontend registry compiler runtime diagnostics api)
list(TRANSFORM folders APPEND /*.cpp)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${folders})
# The library's code, which unit tests and fuzzers link too.
add_library(mortise_core OBJECT ${sources})
target_include_directories(mortise_core PUBLIC . api/include PRIVATE "${XXHASH_INCLUDE_DIR}")
target_compile_definitions(mortise_core PRIVATE BOOST_DLL_USE_STD_FS MORTISE_VERSION="${PROJECT_VERSION}")
target_link_libraries(mortise_core PUBLIC
  Mortise::plugin_sdk mortise_proto Boost::headers nlohmann_json::nlohmann_json ONNX::onnx
  spdlog::spdlog TBB::tbb "${XXHASH_LIBRARY}" ${CMAKE_DL_LIBS})
# GCC cannot follow a std::optional that holds a vector.
target_compile_options(mortise_core PUBLIC $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
mortise_compile_by_folder(mortise_core)

add_library(mortise SHARED)
add_library(Mortise::mortise ALIAS mortise)
target_include_directories(mortise INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/api/include>)
target_link_libraries(mortise PUBLIC Mortise::plugin_sdk PRIVATE mortise_core)
target_link_options(mortise PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map" LINKER:--no-undefined)
set_target_properties(mortise PROPERTIES
  SOVERSION 1
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map")

add_subdirectory(cli)
