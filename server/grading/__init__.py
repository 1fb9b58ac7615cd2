"""The grade sheet, from a challenge or from offline scoring.
Each member of a group gets a row.
"""
