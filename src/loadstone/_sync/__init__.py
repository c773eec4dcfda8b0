"""Keeps a store in step with the sources, and reads it."""
