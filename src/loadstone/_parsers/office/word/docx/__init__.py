"""DOCX files (ECMA-376, part 1, clause 17)."""
