stridewise_add_folders(profile generate)

stridewise_library(fuzz
  SOURCES campaign.cc device_target.cc judge.cc metadata.cc coverage.cc slices.cc tightness.cc
    wrong_map.cc
  USES stridewise_device stridewise_generate stridewise_profile stridewise_reference absl::flat_hash_map)
