"""Readers of predictions and labels: .npy arrays and tables.
A prediction is checked against the task alone, so no message can depend on the labels.
"""
