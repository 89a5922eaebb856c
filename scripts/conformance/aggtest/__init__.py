"""The query and result pairs of Feldera's python/tests/runtime_aggtest."""
