"""Exports from course platforms, one module each: finding the predictions and whose they are.
They are then imported into a challenge, or scored offline.
"""
