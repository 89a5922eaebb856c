frun_library(runtime frun_operators frun_spec Threads::Threads)
