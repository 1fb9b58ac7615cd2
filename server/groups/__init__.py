"""Groups: a codename in one challenge, with its members and keys.
Invites and rosters make groups ahead of their first upload.
"""
