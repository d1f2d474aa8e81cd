target_sources(mortise_cli PRIVATE columns.cpp diagram.cpp drawing.cpp graphviz.cpp page.cpp ranking.cpp trace.cpp)
mortise_embed_text(mortise_cli FUNCTION PageAsset HEADER tools/page/page.hpp FOLDER assets
  FILES details.js graph.js main.js overview.js page.css page.html search.js text.js viewport.js)

# The command runs without the build's environment, so it remembers where that has dot. Failing that, it tries PATH.
find_program(MORTISE_DOT dot DOC "Graphviz's dot, for explain --html")
target_compile_definitions(mortise_cli PRIVATE "MORTISE_DOT=\"$<$<BOOL:${MORTISE_DOT}>:${MORTISE_DOT}>\"")
