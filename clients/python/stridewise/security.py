"""TLS and tokens, from files that may change while a client lives."""

from __future__ import annotations

import contextlib
import os
import ssl
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from stridewise.errors import error_for

File = str | os.PathLike[str] | None

_PREFIX = "STRIDEWISE_CLIENT_"
_YES = ("1", "true", "yes", "on")
_NO = ("", "0", "false", "no", "off")


@dataclass(frozen=True)
class Pems:
    """What the TLS files hold. Without `roots`, those of the system are trusted."""

    roots: bytes | None
    key: bytes | None
    chain: bytes | None


@dataclass(frozen=True)
class Security:
    """Each field has a variable: STRIDEWISE_CLIENT_ and its name in capitals."""

    tls: bool = False
    tls_ca: Path | None = None
    tls_cert: Path | None = None
    tls_key: Path | None = None
    token_file: Path | None = None

    def environment(self) -> dict[str, str]:
        """This process's, for a command that should connect in the same way."""
        variables = {
            name: text for name, text in os.environ.items() if not name.startswith(_PREFIX)
        }
        for name, value in vars(self).items():
            if value:
                variables[_PREFIX + name.upper()] = "1" if value is True else str(value)
        return variables

    def read_token(self) -> str | None:
        """The file's first line that is neither blank nor a comment."""
        if self.token_file is None:
            return None
        lines = _read(self.token_file, "token").removeprefix(b"\xef\xbb\xbf").splitlines()
        token = next((line for line in map(bytes.strip, lines) if line[:1] not in (b"", b"#")), b"")
        if not token or not all(0x20 < byte < 0x7F for byte in token):
            fault = "has a token with spaces or other than ASCII" if token else "holds no token"
            raise error_for("INVALID_ARGUMENT", f"the token file {self.token_file} {fault}")
        return token.decode()

    def read_pems(self) -> Pems | None:
        if not self.tls:
            return None
        return Pems(
            _read(self.tls_ca, "CA") if self.tls_ca else None,
            _read(self.tls_key, "key") if self.tls_key else None,
            _read(self.tls_cert, "certificate") if self.tls_cert else None,
        )

    def check_pems(self) -> None:
        """gRPC would only say that it cannot connect."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        fault = f"the CA file {self.tls_ca} holds no certificate in PEM"
        try:
            if self.tls_ca:
                context.load_verify_locations(self.tls_ca)
            fault = f"{self.tls_cert} and {self.tls_key} are no certificate and plain key in PEM"
            if self.tls_cert:
                context.load_cert_chain(self.tls_cert, self.tls_key, password="")
        except OSError:
            raise error_for("INVALID_ARGUMENT", fault) from None


def system_roots() -> bytes | None:
    """Where there are none, gRPC falls back on its own."""
    file = ssl.get_default_verify_paths().cafile
    with contextlib.suppress(OSError):
        return Path(file).read_bytes() if file else None
    return None


def choose_security(tls: bool | None, files: Mapping[str, File]) -> Security:
    """What is None comes from its variable. Any TLS file turns TLS on, unless `tls` is False."""
    if tls is False and any(file for name, file in files.items() if name.startswith("tls")):
        raise error_for("INVALID_ARGUMENT", "tls=False does not go with a TLS file")
    paths = {}
    for name, given in files.items():
        file = os.environ.get(_PREFIX + name.upper()) if given is None else given
        if file and not (tls is False and name.startswith("tls")):
            paths[name] = Path(file).absolute()
    if ("tls_cert" in paths) != ("tls_key" in paths):
        raise error_for("INVALID_ARGUMENT", "tls_cert and tls_key must be given together")
    if tls is None:
        word = os.environ.get(_PREFIX + "TLS", "")
        if word.lower() not in _YES + _NO:
            raise error_for("INVALID_ARGUMENT", f"{_PREFIX}TLS is {word!r}, not 1 or 0")
        tls = word.lower() in _YES or "tls_ca" in paths or "tls_cert" in paths
    return Security(tls, **paths)


def _read(file: Path, what: str) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        message = f"cannot read the {what} file {file}: {error.strerror}"
        raise error_for("INVALID_ARGUMENT", message) from None
