"""OpenDocument's texts and slides, and what stands beside a spreadsheet's cells."""
