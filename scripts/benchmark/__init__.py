"""The benchmarks that scripts/bench runs. docs/performance.md gives their method."""
