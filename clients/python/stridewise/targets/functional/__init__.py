"""Turns a program with views and writes into a pure function, for frameworks without aliasing.

`purify` gives the function as steps, in a smaller set of ops whose operands agree in dtype. A
target spells each step in its framework, and `host` moves arrays between it and the storages.
"""
