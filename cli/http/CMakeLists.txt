pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd)
frun_library(http frun_runtime PkgConfig::microhttpd)
