frun_library(spec frun_plan frun_connector yaml-cpp)
