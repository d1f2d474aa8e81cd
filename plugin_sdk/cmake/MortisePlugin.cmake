# mortise_add_plugin(<name> <source>... [BUNDLE <target-file-or-library>...])
#
# Builds lib<name>.so, which exports the entry point and nothing else.
#
# BUNDLE copies a private driver, firmware or the like to the folder <name>.libs beside the plugin, where the host does
# not look for plugins. An item is a target, a file, or a library's name as in -l. A shared library is copied once,
# under its soname, and is linked and found relative to the plugin, so the two can be moved together. No other library's
# directory is recorded: append to the target's INSTALL_RPATH if you need one.
function(mortise_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" BUNDLE)
  add_library(${name} MODULE ${arg_UNPARSED_ARGUMENTS})
  # Before glibc 2.34, threads and dlopen have libraries of their own.
  target_link_libraries(${name} PRIVATE Mortise::plugin_sdk -pthread ${CMAKE_DL_LIBS})
  if(CMAKE_CXX_COMPILER_LOADED)
    target_compile_features(${name} PRIVATE cxx_std_17)
  endif()

  # Hidden visibility alone still exports some templates of the standard library.
  set(version_script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map")
  target_link_options(${name} PRIVATE "LINKER:--version-script=${version_script}")
  set_target_properties(${name} PROPERTIES
    C_VISIBILITY_PRESET hidden
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    LINK_DEPENDS "${version_script}")

  if(arg_BUNDLE)
    set_target_properties(${name} PROPERTIES INSTALL_RPATH "$ORIGIN/${name}.libs" BUILD_WITH_INSTALL_RPATH ON)
    # Unlike a RUNPATH, an RPATH also serves bundled libraries that need one another.
    target_link_options(${name} PRIVATE "LINKER:--disable-new-dtags")
  endif()
  foreach(item IN LISTS arg_BUNDLE)
    _mortise_bundle(${name} "${item}")
  endforeach()
endfunction()

function(_mortise_bundle name item)
  if(TARGET "${item}")
    add_dependencies(${name} ${item})
    get_target_property(type ${item} TYPE)
    set(file "$<TARGET_FILE:${item}>")
    if(type MATCHES "^(SHARED|UNKNOWN)_LIBRARY$")
      set(is_linked ON)
      target_link_libraries(${name} PRIVATE ${item})
    endif()
  else()
    get_filename_component(file "${item}" ABSOLUTE)
    # A file that a build step makes does not exist yet, so only a name with no folder is looked for.
    if(NOT EXISTS "${file}" AND NOT item MATCHES "/")
      string(REGEX REPLACE "^-l" "" library "${item}")
      find_library(MORTISE_BUNDLED_${library} "${library}")
      if(MORTISE_BUNDLED_${library})
        set(file "${MORTISE_BUNDLED_${library}}")
      endif()
    endif()
    if(file MATCHES "\\.so(\\.[0-9]+)*$")
      set(is_linked ON)
      target_link_libraries(${name} PRIVATE "${file}")
    endif()
  endif()

  set_property(TARGET ${name} APPEND PROPERTY LINK_DEPENDS "${file}")
  add_custom_command(TARGET ${name} POST_BUILD VERBATIM
    COMMAND "${CMAKE_COMMAND}" "-Dfile=${file}" "-Dis_linked=${is_linked}" "-Dobjdump=${CMAKE_OBJDUMP}"
            "-Dfolder=$<TARGET_FILE_DIR:${name}>/${name}.libs" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}")
endfunction()

# The copying step runs this file as a script, since a library's soname is known only once it is built.
if(CMAKE_SCRIPT_MODE_FILE STREQUAL CMAKE_CURRENT_LIST_FILE)
  if(IS_DIRECTORY "${file}")
    file(COPY "${file}" DESTINATION "${folder}")
    return()
  endif()
  get_filename_component(name "${file}" NAME)
  if(is_linked)
    # The loader asks for the soname, which need not be the name of the file, nor of any link on the way to it.
    execute_process(COMMAND "${objdump}" -p "${file}" OUTPUT_VARIABLE headers ERROR_VARIABLE why RESULT_VARIABLE failed)
    if(failed)
      message(FATAL_ERROR "BUNDLE: cannot read ${file} as a shared library. If it is a linker script, name the "
                          "library that it stands for. ${why}")
    endif()
    if(headers MATCHES "SONAME +([^\n]+)")
      set(name "${CMAKE_MATCH_1}")
    endif()
  endif()
  # The copy is renamed into place, since a process may have the former one mapped.
  file(MAKE_DIRECTORY "${folder}")
  configure_file("${file}" "${folder}/.${name}.new" COPYONLY)
  file(RENAME "${folder}/.${name}.new" "${folder}/${name}")
endif()
