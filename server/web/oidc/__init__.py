"""The campus's single sign-on, by OpenID Connect: two routes, and the talk with the provider.
`server/web/app.py` loads it only if LABBOARD_OIDC_ISSUER is set.
"""
