"""A server that belongs to this process."""

from __future__ import annotations

import os
import subprocess
import tempfile

from stridewise.command import find_command

# Ends the server and removes its folder once standard input ends, however this process dies.
_KEEPER = """
trap '' INT
"$0" serve --listen "unix:$1/socket" --log-level error --grace 0.1s &
read -r _
kill $!
wait
rm -rf -- "$1"
"""


class PrivateServer:
    """It listens on a socket in a folder that only this user can enter."""

    def __init__(self) -> None:
        command = find_command()
        folder = tempfile.mkdtemp(prefix="stridewise-")
        self.address = f"unix:{os.path.join(folder, 'socket')}"
        self._keeper = subprocess.Popen(
            ["sh", "-c", _KEEPER, command, folder], stdin=subprocess.PIPE, start_new_session=True
        )

    def stop(self) -> None:
        # A line, since a fork of this process may hold the pipe open.
        self._keeper.communicate(b"\n")
