"""The HTTP interface: each route parses a request, calls one rule and presents the outcome.
`app` puts the routes and the middlewares together, and `serving` runs them on uvicorn.
"""
