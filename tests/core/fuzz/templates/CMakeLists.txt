stridewise_test(templates
  SOURCES instances_test.cc refusals_test.cc shrink_test.cc
  USES stridewise_profile stridewise_reference stridewise_templates)
target_compile_definitions(templates_test PRIVATE
  STRIDEWISE_TEMPLATES="${PROJECT_SOURCE_DIR}/examples/templates")
