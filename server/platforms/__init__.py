"""Exports from Gradescope, Canvas and Moodle: finding the predictions and whose they are.
They are then imported into a challenge, or scored offline.
"""
