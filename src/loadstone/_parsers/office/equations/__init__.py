"""Equations, as TeX."""
