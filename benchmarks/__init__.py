"""Timings and simulations. Nothing here is a test."""
