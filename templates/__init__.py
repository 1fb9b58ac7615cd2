"""The pages' Jinja templates, with their styles and scripts under static/.
What others wrote lies under static/vendor/, with its licence.
"""
