"""The Labboard application."""
