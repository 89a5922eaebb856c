frun_library(data absl::time fmt::fmt PkgConfig::xxhash simdjson::simdjson)
