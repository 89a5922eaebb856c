frun_library(manual absl::strings fmt::fmt)
