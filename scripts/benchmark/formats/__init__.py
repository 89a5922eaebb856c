"""Each format, file to file, on narrow, wide and nested records."""
