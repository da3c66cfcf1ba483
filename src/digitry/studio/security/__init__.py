"""Who may call the studio, and how much they may send."""
