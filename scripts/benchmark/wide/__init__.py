"""Every operator, function family, type, format and command, on inputs of every shape."""
