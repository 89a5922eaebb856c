frun_library(formats frun_connector simdjson::simdjson)
