find_package(hwy 1.2 REQUIRED CONFIG)

# Every source file under this folder is built, and enters its own rows in the table.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
mortise_add_plugin(aicore ${sources})
mortise_compile_by_folder(aicore)
# Highway has each of these files include itself, once for each instruction set.
# Their switches choose a kernel, where an indirect jump costs a small task more than a few comparisons do.
list(FILTER sources INCLUDE REGEX "^simd/")
set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -fno-jump-tables)
target_include_directories(aicore PRIVATE .)
target_link_libraries(aicore PRIVATE hwy::hwy)

# Each instruction set compiles every vector kernel again. SSE2 and EMU128 are the baselines that any CPU runs.
set(MORTISE_AICORE_TARGETS "HWY_AVX3|HWY_AVX2|HWY_SSE2|HWY_NEON_WITHOUT_AES|HWY_EMU128"
  CACHE STRING "The Highway targets of aicore")
target_compile_definitions(aicore PRIVATE "HWY_DISABLED_TARGETS=~(${MORTISE_AICORE_TARGETS})")
