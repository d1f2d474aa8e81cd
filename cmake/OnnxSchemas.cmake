# Writes a line MORTISE_ONNX_SCHEMA(DOMAIN, VERSION, TYPE) for each schema that libonnx's headers declare, sorted by type
# and then by version.
function(mortise_list_onnx_schemas output)
  get_target_property(folders ONNX::onnx INTERFACE_INCLUDE_DIRECTORIES)
  list(TRANSFORM folders REPLACE "^\\$<BUILD_INTERFACE:(.*)>$" "\\1")
  find_path(defs operator_sets.h PATHS ${folders} PATH_SUFFIXES onnx/defs
    REQUIRED NO_CACHE NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
  file(GLOB headers "${defs}/operator_sets*.h")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})

  set(rows "")
  foreach(header IN LISTS headers)
    file(READ "${header}" text)
    string(REPLACE "PREVIEW_OPERATOR_SET_SCHEMA_CLASS_NAME(" "OPERATOR_SET_SCHEMA_CLASS_NAME(OnnxPreview, " text "${text}")
    string(REGEX MATCHALL "class ONNX_OPERATOR_SET_SCHEMA_CLASS_NAME\\([^)]*\\)" declarations "${text}")
    list(APPEND rows ${declarations})
  endforeach()
  # A space sorts before any letter or digit, and so does a version of one digit once it has a space before it.
  list(TRANSFORM rows REPLACE "^.*\\((.*), (.*), (.*)\\)$" "\\3 \\2 \\1")
  list(TRANSFORM rows REPLACE " ([0-9]) " "  \\1 ")
  list(SORT rows)
  list(TRANSFORM rows REPLACE "^([^ ]+) +([^ ]+) ([^ ]+)$" "MORTISE_ONNX_SCHEMA(\\3, \\2, \\1)\n")
  list(JOIN rows "" lines)
  file(CONFIGURE OUTPUT "${output}" CONTENT "${lines}" @ONLY)
endfunction()
