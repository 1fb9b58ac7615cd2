"""Tables, transactions, migrations and backups.
The rules above decide what is stored, and nothing here knows of them.
"""
