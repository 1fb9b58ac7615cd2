"""The middlewares that every request passes through, and what routes use to answer it.
Nothing here knows a particular route.
"""
