"""The upload itself."""
