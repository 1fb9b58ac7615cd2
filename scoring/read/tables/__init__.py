"""Text in, a `Table` out: the delimiter, the title and the header are found here, and only here.
What each column is for is left to `scoring.read.columns`.
"""
