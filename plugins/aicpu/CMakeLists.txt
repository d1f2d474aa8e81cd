find_package(Eigen3 REQUIRED NO_MODULE)
find_package(re2 REQUIRED CONFIG)
find_path(UTFCPP_INCLUDE_DIR utf8/checked.h PATH_SUFFIXES utf8cpp REQUIRED DOC "The folder of utfcpp's utf8.h")
include("${PROJECT_SOURCE_DIR}/cmake/Pocketfft.cmake")

# Every source file under this folder is built, so a new operator needs no line here.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
mortise_add_plugin(aicpu ${sources})
mortise_compile_by_folder(aicpu)
target_include_directories(aicpu PRIVATE .)
target_include_directories(aicpu SYSTEM PRIVATE "${UTFCPP_INCLUDE_DIR}")
target_link_libraries(aicpu PRIVATE Eigen3::Eigen re2::re2 mortise_pocketfft)
# A row of operators.cpp that names a missing function then fails the build, and not the loading of the store.
target_link_options(aicpu PRIVATE LINKER:--no-undefined)
target_compile_options(aicpu PRIVATE
  -fwrapv # Integer tensors wrap.
  -ffp-contract=off # Floats round as written, on any processor.
  -ftree-vectorize -fno-math-errno -fno-trapping-math) # Plain loops are vectorised, with the same results.

# linalg/matrix.cpp asks the processor before it calls into this file.
set_source_files_properties(linalg/matrix_eigen.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(linalg/matrix_eigen.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
endif()
