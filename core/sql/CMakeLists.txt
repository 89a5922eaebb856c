frun_library(sql frun_data)
