frun_library(functions frun_sql absl::btree absl::time ${CMAKE_DL_LIBS} PkgConfig::gmp PkgConfig::re2 PkgConfig::utf8proc ZLIB::ZLIB)
