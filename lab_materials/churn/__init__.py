"""Validation across months and customers."""
