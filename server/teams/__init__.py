"""Who works with whom: the course's roster, a challenge's own, students' invitations, and moves.
A course that has only codenames and keys uses none of this.
"""
