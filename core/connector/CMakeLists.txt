frun_library(connector frun_functions Threads::Threads CURL::libcurl)
target_link_libraries(frun_connector PRIVATE BZip2::BZip2 LibLZMA::LibLZMA PkgConfig::zstd ZLIB::ZLIB)
