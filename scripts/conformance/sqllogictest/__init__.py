"""SQLite's sqllogictest corpus."""
