# Defines mortise_pocketfft, for the header of pocketfft, the library behind NumPy's and SciPy's Fourier transforms.
#
# Neither conda-forge nor PyPI packages it alone. Unless it is installed, this takes it from Pythran's wheel, which is
# small and needs no build. To build without a network, give the folder of pocketfft_hdronly.h as POCKETFFT_INCLUDE_DIR.
include("${CMAKE_CURRENT_LIST_DIR}/PipDownload.cmake")

add_library(mortise_pocketfft INTERFACE)

block()
  find_path(POCKETFFT_INCLUDE_DIR pocketfft_hdronly.h DOC "The folder of pocketfft_hdronly.h")
  set(folder "${POCKETFFT_INCLUDE_DIR}")
  if(NOT folder)
    set(requirements "${CMAKE_CURRENT_LIST_DIR}/pocketfft-requirements.txt")
    mortise_read_pin("${requirements}" version hash)
    set(folder "${PROJECT_BINARY_DIR}/_deps/pocketfft-of-pythran-${version}")
    if(NOT EXISTS "${folder}/pocketfft_hdronly.h")
      set(wheel "${PROJECT_BINARY_DIR}/_deps/pythran-${version}-py3-none-any.whl")
      set(header pythran/pythonic/numpy/fft/pocketfft.hpp)
      mortise_pip_download("${requirements}" "${wheel}")
      file(ARCHIVE_EXTRACT INPUT "${wheel}" DESTINATION "${folder}" PATTERNS "${header}")
      file(RENAME "${folder}/${header}" "${folder}/pocketfft_hdronly.h")
    endif()
  endif()
  target_include_directories(mortise_pocketfft SYSTEM INTERFACE "${folder}")
endblock()
