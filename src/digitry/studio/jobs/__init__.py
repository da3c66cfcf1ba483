"""The work that requests ask for, and the threads and processes that do it."""
