# Fetches a dependency from PyPI. pip knows the user's index, proxy and certificates, and checks the hash.
include_guard()

# Sets `version` and `hash` to those that a requirements file pins for its one package.
function(mortise_read_pin requirements version hash)
  file(STRINGS "${requirements}" pin REGEX "==")
  string(REGEX MATCH "==([0-9.]+) --hash=sha256:([0-9a-f]+)" pin "${pin}")
  set(${version} "${CMAKE_MATCH_1}" PARENT_SCOPE)
  set(${hash} "${CMAKE_MATCH_2}" PARENT_SCOPE)
endfunction()

# `archive` is the path at which pip's download is expected.
function(mortise_pip_download requirements archive)
  if(EXISTS "${archive}")
    return()
  endif()
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
  cmake_path(GET archive PARENT_PATH folder)
  cmake_path(GET archive FILENAME name)
  message(STATUS "Downloading ${name}")
  # -I, since `pip install` hides pip itself from the builds that it starts, by way of PYTHONPATH.
  execute_process(
    COMMAND "${CMAKE_COMMAND}" -E env --unset=PYTHONPATH
            "${Python_EXECUTABLE}" -I -m pip download --quiet --no-deps --require-hashes --dest "${folder}"
            --requirement "${requirements}"
    COMMAND_ERROR_IS_FATAL ANY)
endfunction()
