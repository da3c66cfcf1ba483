"""Text in, a line of ink out: by pen, type, segments or drums."""
