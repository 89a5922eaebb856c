"""One module for each family of SQL forms. Each form has exactly one right answer."""
