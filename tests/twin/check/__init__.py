"""Holds a report against the twin's log."""
