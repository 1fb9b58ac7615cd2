"""The instructor's routes: the console, and the same actions as an API.
All but `sign_in` stand on a router from `routing`, which checks the caller first.
"""
