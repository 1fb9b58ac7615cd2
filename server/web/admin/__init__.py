"""The instructor's routes: the console, and the same actions as an API."""
