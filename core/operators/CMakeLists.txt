frun_library(operators frun_plan frun_state)
