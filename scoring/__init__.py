"""Reading predictions and labels, and the metrics, intervals, Ladder and diagnostics on them.
Bytes and arrays go in and numbers come out: nothing here knows a database, HTTP or a clock.
"""
