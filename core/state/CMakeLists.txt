frun_library(state frun_data absl::flat_hash_map)
