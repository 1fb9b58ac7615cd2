"""What an import needs from the database: earlier imports, the roster, and the list of bad files.
Offline scoring uses none of it.
"""
