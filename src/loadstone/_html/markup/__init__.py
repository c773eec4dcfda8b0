"""What markup means: rewriting it as plain HTML, and writing that as Markdown."""
