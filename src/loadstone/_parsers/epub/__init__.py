"""E-books, whose chapters are web pages."""
