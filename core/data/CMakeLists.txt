frun_library(data fmt::fmt PkgConfig::xxhash)
