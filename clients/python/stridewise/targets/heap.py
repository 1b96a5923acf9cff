"""Tells whether a wrong value comes from memory that was never set."""

from __future__ import annotations

import ctypes
import dataclasses
import os

from stridewise.targets.backend import Backend
from stridewise.targets.messages import Finding

_M_PERTURB = -6  # From glibc's malloc.h.
_USUAL_FILLING = int(os.environ.get("MALLOC_PERTURB_") or 0)


def examined(finding: Finding, backend: Backend) -> Finding:
    """Such a finding's repro.py might pass by chance on a clean heap.

    `backend` must run the program in this process, or in a new fork of it.
    """
    mallopt = getattr(ctypes.CDLL(None), "mallopt", None)
    if finding.verdict != "wrong_result" or mallopt is None:
        return finding
    answers = []
    try:
        for filling in (0x21, 0x9C):
            mallopt(_M_PERTURB, filling)
            answers.append(list(backend.run([finding.program], None)))
    finally:
        mallopt(_M_PERTURB, _USUAL_FILLING)
    return dataclasses.replace(finding, reads_unset_memory=answers[0] != answers[1])
