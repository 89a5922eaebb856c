frun_library(plan frun_functions absl::strings)
