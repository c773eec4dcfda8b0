"""What calamine does not tell of a workbook's sheets, and cannot be left to do. One module a format.

Each has a `prepare`, which returns the workbook for calamine to read and a `SheetLayout` for each sheet.
"""
