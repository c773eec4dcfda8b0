"""RTF files. Names are those of the Rich Text Format Specification, version 1.9.1."""
