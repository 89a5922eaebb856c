frun_library(runtime frun_operators frun_spec absl::strings PkgConfig::utf8proc Threads::Threads)
