target_sources(mortise_cli PRIVATE operator_code.cpp signature.cpp project.cpp source_text.cpp)
mortise_embed_text(mortise_cli FUNCTION TemplateText HEADER tools/new_plugin/source_text.hpp FOLDER templates
  FILES CMakeLists.txt.in float16.h kernel_table.h operator.c operator.cpp operator.md operator_test.cmake
        pyproject.toml.in relu.c relu.cpp relu.md)
target_link_libraries(mortise_cli PRIVATE ${CMAKE_DL_LIBS})
file(RELATIVE_PATH lib_to_manual "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_DATADIR}/doc/mortise/docs")
target_compile_definitions(mortise_cli PRIVATE MORTISE_LIB_TO_MANUAL="${lib_to_manual}")

# Never built: it gives clang-tidy and editors a command for each template. Those for --from use what is filled in.
add_library(new_plugin_templates OBJECT EXCLUDE_FROM_ALL
  templates/operator.c templates/operator.cpp templates/relu.c templates/relu.cpp)
target_link_libraries(new_plugin_templates PRIVATE Mortise::plugin_sdk)
target_compile_options(new_plugin_templates PRIVATE -Wno-unused -Wno-unused-parameter)
set_target_properties(new_plugin_templates PROPERTIES C_STANDARD 99 CXX_STANDARD 17)
