"""Font files: finding them, vetting them, and their glyphs."""
