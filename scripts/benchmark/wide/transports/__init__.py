"""The rows of the main table through each transport, and through the HTTP API."""
