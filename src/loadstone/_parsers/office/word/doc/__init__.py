"""DOC files. Names and offsets are those of MS-DOC; Word 6 and 95 differ where `is_old` says so."""
