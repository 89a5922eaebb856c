frun_library(state frun_data)
