# `prod(dtype=bool)` of bools fails an assertion in the vectorizer.
# target: torch-inductor 2.16.0
x0 = input(bool, [2], data=[False, False])
t0 = prod(x0, dtype=bool)
return t0
