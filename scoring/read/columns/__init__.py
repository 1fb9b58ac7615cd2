"""What each column of a table is for. Names decide, and position is only for a file that has none.
`keys` and `ids` place a prediction's rows, `predicted` finds its values, `labelled` reads labels.
"""
