"""Many files: finding them, streaming a job over them on every core, and writing the results as CSV."""
