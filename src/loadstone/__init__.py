"""Websites, folders, videos and papers as clean, citable documents."""
