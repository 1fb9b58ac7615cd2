"""Timings of the installed product, and a fuzzer. Nothing here imports the tests."""
