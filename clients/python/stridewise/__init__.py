"""Fuzz tensor compilers and kernels against a reference with acceptance intervals."""
