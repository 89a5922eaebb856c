frun_library(spec frun_plan frun_connector absl::strings yaml-cpp)
