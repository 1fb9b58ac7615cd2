"""Bytes and arrays in, numbers out. No database, HTTP or clock."""
