# `add(alpha=)` of bools leaves an integer vector where `where` needs a mask.
# target: torch-inductor 2.16.0
x0 = input(bool, [5], data=[False, False, False, False, False])
x1 = input(bool, [5], data=[False, False, False, False, False])
x2 = input(bool, [5], data=[False, False, False, False, False])
t0 = add(x1, x2, alpha=0)
t1 = where(t0, x0, False)
return t1
