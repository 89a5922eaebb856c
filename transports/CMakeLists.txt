frun_library(transports frun_connector CURL::libcurl PkgConfig::rdkafka)
