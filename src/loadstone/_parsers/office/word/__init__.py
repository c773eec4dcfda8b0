"""Word's formats: DOCX, DOC and RTF."""
