"""Sign-in links by mail: the form's route, the queue behind it, and the talk with the mail server.
`server/web/app.py` loads it only if LABBOARD_SMTP_URL is set.
"""
