frun_library(sql frun_data absl::strings)
