"""PowerPoint's formats, and what all decks of slides share."""
