"""HTTP: parse, call one function of the course, present."""
