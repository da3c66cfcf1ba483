"""Tables: words and rules in, cells with their values out."""
