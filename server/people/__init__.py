"""The people of the course, their identities and roles, and the instructor's sign-in.
Rosters are read here too.
"""
