stridewise_test(plan SOURCES plan_test.cc USES stridewise_plan stridewise_text)
