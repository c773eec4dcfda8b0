"""Where inputs come from. A source lists its inputs and reads one; the engine does the rest."""
