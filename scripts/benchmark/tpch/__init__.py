"""TPC-H: the load and small changes, beside DuckDB."""
