"""Delivers a store's changes to the indexes that are fed from it."""
