"""Nexmark from files, beside Flink and DuckDB."""
