"""The routes for the public and for groups: pages, uploads, boards and downloads.
None of them needs the instructor's token or sign-in.
"""
