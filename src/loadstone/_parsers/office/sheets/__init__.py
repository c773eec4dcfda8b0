"""Spreadsheets. Each format's module reads a workbook into the `Sheet`s of `sheet.py`."""
