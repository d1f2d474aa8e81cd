find_package(hwy 1.2 REQUIRED CONFIG)

mortise_add_plugin(aicore
  affine.cpp broadcast.cpp chain.cpp fusion.cpp layout.cpp store.cpp team.cpp
  conv/depthwise.cpp conv/direct.cpp conv/im2col.cpp conv/pipeline.cpp conv/weights.cpp conv/winograd.cpp
  ops/attention.cpp ops/batch_norm.cpp ops/batched_gemm.cpp ops/cast.cpp ops/conv.cpp ops/elementwise.cpp ops/gemm.cpp
  ops/integer_gemm.cpp ops/movement.cpp ops/quantized.cpp ops/reduction.cpp ops/separable.cpp ops/window.cpp
  simd/dispatch.cpp)
mortise_compile_by_folder(aicore)
# Highway has this file include itself, once for each instruction set.
# Its switches choose a kernel, where an indirect jump costs a small task more than a few comparisons do.
set_source_files_properties(simd/dispatch.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -fno-jump-tables)
target_include_directories(aicore PRIVATE .)
target_link_libraries(aicore PRIVATE hwy::hwy)

# Each instruction set compiles every vector kernel again. SSE2 and EMU128 are the baselines that any CPU runs.
set(MORTISE_AICORE_TARGETS "HWY_AVX3|HWY_AVX2|HWY_SSE2|HWY_NEON_WITHOUT_AES|HWY_EMU128"
  CACHE STRING "The Highway targets of aicore")
target_compile_definitions(aicore PRIVATE "HWY_DISABLED_TARGETS=~(${MORTISE_AICORE_TARGETS})")
