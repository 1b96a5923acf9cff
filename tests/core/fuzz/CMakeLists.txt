stridewise_test(fuzz
  SOURCES altered_device.cc campaign_test.cc coverage_test.cc judge_test.cc
  USES stridewise_fuzz stridewise_reference_device stridewise_text)
