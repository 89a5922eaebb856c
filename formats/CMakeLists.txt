frun_library(formats frun_connector simdjson::simdjson)
target_link_libraries(frun_formats PRIVATE PkgConfig::snappy PkgConfig::zstd ZLIB::ZLIB)
target_link_libraries(frun_formats PRIVATE absl::strings PkgConfig::protobuf PkgConfig::pugixml)
