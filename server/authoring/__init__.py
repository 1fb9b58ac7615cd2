"""Making challenges: starter folders, split tables, the bundled labs and the demo.
`installing` puts a folder into the course, and corrects it later.
"""
