"""The HTTP routes. Each checks a request, and hands the work to an executor."""
