"""The networks at work in the Explore view, one to a file."""
