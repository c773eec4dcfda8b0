"""What CSV files and spreadsheets share: finding a table's header, and writing a row as text."""
