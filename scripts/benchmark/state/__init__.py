"""What keeping state costs."""
