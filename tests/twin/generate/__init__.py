"""Writes random programs, each with its logging twin."""
