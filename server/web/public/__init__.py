"""The routes for the public and for groups: pages, uploads, boards and downloads."""
