# The execution provider. It needs ONNX Runtime's headers, and links nothing of it.
find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_ep_c_api.h REQUIRED PATH_SUFFIXES onnxruntime onnxruntime/core/session
  DOC "The folder of the headers of ONNX Runtime 1.24. A provider does not load in releases before that of its headers")
find_package(Boost REQUIRED CONFIG)
find_package(nlohmann_json REQUIRED CONFIG)

add_library(mortise_onnxruntime MODULE
  claims.cpp
  constants.cpp
  control_flow.cpp
  custom_ops.cpp
  engine.cpp
  factory.cpp
  log.cpp
  offered_graph.cpp
  options.cpp
  part.cpp
  partition.cpp
  provider.cpp
  scratch_file.cpp
  translator.cpp
  values.cpp)
target_include_directories(mortise_onnxruntime SYSTEM PRIVATE "${ONNXRUNTIME_INCLUDE_DIR}" "${XXHASH_INCLUDE_DIR}")
target_compile_definitions(mortise_onnxruntime PRIVATE ORT_API_MANUAL_INIT)
target_link_libraries(mortise_onnxruntime PRIVATE
  Mortise::mortise Boost::headers nlohmann_json::nlohmann_json ONNX::onnx mortise_protobuf "${XXHASH_LIBRARY}")
target_link_options(mortise_onnxruntime PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:--no-undefined)
set_target_properties(mortise_onnxruntime PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/mortise"
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  INSTALL_RPATH "$ORIGIN/.."
  INSTALL_RPATH_USE_LINK_PATH ON
  BUILD_WITH_INSTALL_RPATH ON)
mortise_compile_by_folder(mortise_onnxruntime)
add_dependencies(mortise_onnxruntime mortise_product)
