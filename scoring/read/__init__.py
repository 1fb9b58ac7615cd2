"""Readers of predictions and labels: arrays and tables, in several formats.
A prediction is checked against the task alone, so no message can depend on the labels.
"""
