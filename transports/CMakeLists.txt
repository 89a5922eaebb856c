frun_library(transports frun_connector CURL::libcurl rdkafka)
target_link_libraries(frun_transports PRIVATE PkgConfig::hiredis PkgConfig::pugixml)
target_link_libraries(frun_transports PRIVATE PkgConfig::zmq)
target_link_libraries(frun_transports PRIVATE PkgConfig::libpq PkgConfig::libssl absl::strings)
