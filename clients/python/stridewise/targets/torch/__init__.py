"""The targets `torch-eager` and `torch-inductor`."""

import os

# These are read as PyTorch loads. Idle threads must not spin, and compiling needs no pool.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("SYMPY_CACHE_SIZE", "100000")
os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
