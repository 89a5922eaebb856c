"""Random queries over random histories must equal DuckDB's answer after every step.

FRUN_SEEDS chooses the seeds: `FRUN_SEEDS=7` for one, or `FRUN_SEEDS=100-499` for a range.
"""
