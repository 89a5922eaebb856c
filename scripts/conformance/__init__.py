"""Runs other projects' SQL tests through feldera-run. docs/conformance.md gives the method."""
