"""What the public, a group and staff may each see.
Pages, JSON and exports render these views, and never read a stored score themselves.
"""
