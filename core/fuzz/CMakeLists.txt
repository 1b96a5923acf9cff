stridewise_add_folders(generate)

stridewise_library(fuzz
  SOURCES campaign.cc device_target.cc judge.cc metadata.cc profile/profile.cc slices.cc tightness.cc
  USES stridewise_device stridewise_generate stridewise_reference absl::flat_hash_map)
