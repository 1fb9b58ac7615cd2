"""The people of the course: their identities and roles, their keys and sign-ins, and named staff.
Rosters are read here too.
"""
