frun_library(functions frun_sql absl::btree absl::time PkgConfig::re2 PkgConfig::utf8proc)
