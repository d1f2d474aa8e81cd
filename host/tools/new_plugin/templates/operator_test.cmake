# Nothing knows yet what the operator should give: add --input NAME=FILE and --expect NAME=FILE with data of yours.
add_test(NAME operator COMMAND Mortise::cli run "${PROJECT_SOURCE_DIR}/op.json" --entry @ENTRY@ --random-inputs
         --plugin-dir "$<TARGET_FILE_DIR:@NAME@_plugin>" --require @NAME@)
