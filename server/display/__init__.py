"""Views in, text out: pages, plots and exports, for the web and the command line alike.
Nothing here reads the database or decides what may be seen.
"""
