class BenchmarkError(Exception):
    """An engine failed or answered wrongly. A missed target is a result, not an error."""
