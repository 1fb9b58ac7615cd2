"""Metrics that are not built in: scikit-learn's, and the instructor's own score.py.
They run in worker processes, with limits on time and memory.
"""
