# Versions of one plugin. The first two bundle the same driver. The others have a later one, the last under a new soname.
function(add_driver name soname number)
  add_library(${name} SHARED driver.cpp)
  target_compile_definitions(${name} PRIVATE DRIVER_VERSION=${number})
  set_target_properties(${name} PROPERTIES
    OUTPUT_NAME serving_driver
    SOVERSION ${soname}
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${name}")
endfunction()

function(add_version number driver)
  mortise_add_test_plugin(serving_${number} store.cpp BUNDLE ${driver})
  target_compile_definitions(serving_${number} PRIVATE STORE_VERSION=${number})
  set_target_properties(serving_${number} PROPERTIES OUTPUT_NAME serving INSTALL_RPATH "$ORIGIN/libs")
  add_custom_command(TARGET serving_${number} POST_BUILD
    COMMAND "${CMAKE_COMMAND}" -E copy_directory serving_${number}.libs libs
    WORKING_DIRECTORY "$<TARGET_FILE_DIR:serving_${number}>")
endfunction()

add_driver(serving_driver 1 1)
add_driver(serving_driver_changed 1 2)
add_driver(serving_driver_renamed 2 2)
add_version(1 serving_driver)
add_version(2 serving_driver)
add_version(3 serving_driver_changed)
add_version(4 serving_driver_renamed)
