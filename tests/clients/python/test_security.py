"""TLS and tokens, against the real server."""

import contextlib
import os
import re
import shutil
import subprocess

import pytest
import stridewise
from stridewise.command import find_command

TEXT = "return ones(1)"


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    """Each certificate is its own authority."""
    folder = tmp_path_factory.mktemp("keys")
    for name in ("server", "client", "stranger"):
        words = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 "
            f"-subj /CN={name} -addext subjectAltName=IP:127.0.0.1 "
            f"-keyout {name}.key -out {name}.pem"
        )
        subprocess.run(words.split(), cwd=folder, check=True, capture_output=True)
    (folder / "token").write_text("sesame\n")
    return folder


@contextlib.contextmanager
def serving(flags, folder):
    words = [find_command(), "serve", "--listen", "127.0.0.1:0", *flags.split()]
    with subprocess.Popen(words, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(
                m[1] for line in server.stderr if (m := re.search(r"listening on ([\d.:]+)", line))
            )
        finally:
            server.kill()


@pytest.fixture(scope="module")
def address(keys):
    tls = "--tls-cert server.pem --tls-key server.key --tls-client-ca client.pem"
    with serving(f"{tls} --token-file token", keys) as address:
        yield address


@pytest.fixture
def files(keys, tmp_path):
    names = {
        "tls_ca": "server.pem",
        "tls_cert": "client.pem",
        "tls_key": "client.key",
        "token_file": "token",
    }
    return {option: shutil.copy(keys / name, tmp_path / option) for option, name in names.items()}


def test_calls_and_commands_pass_with_arguments_or_variables(address, files, monkeypatch):
    with stridewise.Client(address, **files) as client:
        assert client.run(TEXT) == [1]
        assert client.check(TEXT, "reference")
    for option, file in files.items():
        monkeypatch.setenv(f"STRIDEWISE_CLIENT_{option.upper()}", str(file))
    assert stridewise.Client(address).plan(TEXT).output_bytes == 4


def test_strangers_are_refused(address, files, keys):
    stranger = {"tls_cert": keys / "stranger.pem", "tls_key": keys / "stranger.key"}
    for change in (stranger, dict.fromkeys(stranger), {"tls_ca": keys / "stranger.pem"}):
        with pytest.raises(stridewise.UnavailableError):
            stridewise.Client(address, **{**files, **change}).run(TEXT)
    with pytest.raises(stridewise.UnauthenticatedError):
        stridewise.Client(address, **{**files, "token_file": None}).run(TEXT)


def test_files_are_read_again_when_they_change(address, files, keys):
    shutil.copy(keys / "stranger.pem", files["tls_ca"])
    files["token_file"].write_text("wrong")
    client = stridewise.Client(address, **files)
    with pytest.raises(stridewise.UnavailableError):
        client.run(TEXT)
    shutil.copy(keys / "server.pem", files["tls_ca"])
    with pytest.raises(stridewise.UnauthenticatedError):
        client.run(TEXT)
    files["token_file"].write_bytes(b"\xef\xbb\xbf\r\nsesame\r\n")
    assert client.run(TEXT) == [1]
    files["tls_key"].write_text("half written")
    assert client.run(TEXT) == [1]
    files["token_file"].unlink()
    assert client.run(TEXT) == [1]


def test_a_token_needs_no_tls_and_an_error_has_its_id(keys):
    with serving("--token-file token", keys) as address:
        client = stridewise.Client(address, token_file=keys / "token")
        with pytest.raises(stridewise.InvalidArgumentError, match="summ") as raised:
            client.run("return summ(1)")
    assert re.fullmatch("[0-9a-f]{32}", raised.value.request_id)


def test_comments_in_a_token_file_are_skipped(keys, tmp_path):
    (tmp_path / "mine").write_text(f"# the team's\n#old\n\n{(keys / 'token').read_text()}")
    with serving("--token-file token", keys) as address:
        assert stridewise.Client(address, token_file=tmp_path / "mine").run(TEXT) == [1]


def test_a_private_server_heeds_none_of_the_variables(files, monkeypatch):
    for option, file in files.items():
        monkeypatch.setenv(f"STRIDEWISE_CLIENT_{option.upper()}", str(file))
    monkeypatch.setenv("STRIDEWISE_TOKEN_FILE", os.devnull)
    monkeypatch.setenv("STRIDEWISE_MEMORY", "1")
    with stridewise.Client() as client:
        assert client.run(TEXT) == [1]
        assert client.check(TEXT, "reference")


def test_bad_files_are_named(files, keys, tmp_path):
    for change, cause in [
        ({"tls_ca": tmp_path / "absent"}, "cannot read the CA file .*absent: No such file"),
        ({"tls_ca": keys / "token"}, "holds no certificate"),
        ({"tls_key": keys / "stranger.key"}, "are no certificate and plain key"),
        ({"tls_key": None}, "must be given together"),
        ({"token_file": os.devnull}, "holds no token"),
        ({"token_file": keys / "server.pem"}, "spaces"),
        ({"tls": False}, "does not go with"),
    ]:
        with pytest.raises(stridewise.InvalidArgumentError, match=cause):
            stridewise.Client(f"unix:{tmp_path}/unused", **{**files, **change})
