frun_library(connector frun_sql Threads::Threads)
