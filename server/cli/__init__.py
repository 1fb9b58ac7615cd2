"""The `labboard` command: each subcommand parses its arguments, calls a rule and prints.
A subcommand imports what it needs when it runs, so that the others start fast.
"""
