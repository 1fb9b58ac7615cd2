"""An open course, and what every rule is given: the database, the clock and the actor.
The audit log is here too.
"""
