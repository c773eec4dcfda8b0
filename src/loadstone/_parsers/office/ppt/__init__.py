"""PPT files (MS-PPT)."""
