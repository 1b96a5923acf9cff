stridewise_test(ops SOURCES rules_test.cc table_test.cc USES stridewise_text)
target_compile_definitions(ops_test PRIVATE OPS_PAGE="${PROJECT_SOURCE_DIR}/docs/ops.md")
