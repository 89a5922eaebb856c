frun_library(functions frun_sql absl::btree PkgConfig::re2 PkgConfig::utf8proc)
