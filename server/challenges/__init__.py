"""A challenge: its rules, its folder of materials and labels, and its life cycle.
Nothing here knows of groups or uploads.
"""
