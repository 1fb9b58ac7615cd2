"""An upload, from its bytes to its receipt. Start at `submit`.
`standing` decides which of a group's uploads counts.
"""
