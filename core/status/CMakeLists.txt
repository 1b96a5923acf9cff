stridewise_library(status SOURCES stop.cc USES absl::status absl::statusor absl::strings)
