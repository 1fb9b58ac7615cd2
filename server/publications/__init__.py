"""Publishing: snapshots of the board, the rounds that they belong to, and groups' reports.
The live board is made here too.
"""
