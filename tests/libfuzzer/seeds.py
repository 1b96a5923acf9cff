"""Writes FOLDER/seeds/TARGET/ and FOLDER/TARGET.dict, from the repository's own files."""

import gzip
import io
import json
import keyword
import re
import struct
import subprocess
import sys
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LONGEST_SEED = 2048
EDGES = ["0", "-1", "255", "65536", "2147483648", "4294967296", str(2**56), str(2**63 - 1)]
EDGES += [str(-(2**63)), str(2**64 - 1), "1e308", "1e-320", "nan", "inf"]


def blocks(language: str) -> Iterator[str]:
    for page in sorted(ROOT.glob("docs/*.md")):
        yield from re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def words_in(*texts: str) -> list[str]:
    return re.findall(r"[A-Za-z_]\w+", " ".join(texts))


def quoted_words(*pages: str) -> list[str]:
    text = "".join((ROOT / "docs" / page).read_text() for page in pages)
    return words_in(*re.findall(r"`([^`\n]+)`", text))


def programs() -> list[str]:
    folders = ["examples", "bugs", "tests/bench/programs"]
    texts = [path.read_text() for name in folders for path in sorted((ROOT / name).rglob("*.sw"))]
    texts += [block for block in blocks("python") if "return" in block]
    return [text for text in texts if len(text) <= LONGEST_SEED]


def op_calls() -> Iterator[str]:
    """A call of each op and library function, with a guess for each argument that it needs."""
    guesses = {
        "dtype": "f16",
        "index": "i",
        "indices": "[i]",
        "mask": "x > 0",
        "condition": "x > 0",
    }
    guesses |= dict.fromkeys(
        ["size", "shape", "sizes", "stride", "pad", "normalized_shape"], "[2, 2]"
    )
    guesses |= dict.fromkeys(["dim", "dim0", "dim1", "start", "end", "k", "value", "step"], "1")
    guesses |= {"dims": "[1, 0]", "tensors": "[x, x]", "operands": "[x]", "equation": "'ij->j'"}
    inputs = "x = input(f32, [2, 2])\ni = input(i64, [2, 2], high=2)\n"
    rows = re.findall(r"^\| (`.*`) \| `\((.*)\)` \|", (ROOT / "docs/ops.md").read_text(), re.M)
    for names, parameters in rows:
        needed = [name for name in parameters.split(", ") if name.isidentifier()]
        arguments = ", ".join(guesses.get(name, "x") for name in needed)
        for name in words_in(names):
            yield f"{inputs}return {name}({arguments})\n"
    for path in sorted(ROOT.glob("core/program/text/library/*.sw")):
        for name, parameters in re.findall(r"^def (\w+)\((.*)\):", path.read_text(), re.M):
            needed = [name for name in parameters.split(", ") if name.isidentifier()]
            space = {"aten": "aten.", "aten_backward": "aten.", "prims": "prims."}.get(
                path.stem, ""
            )
            arguments = ", ".join(guesses.get(name, "x") for name in needed)
            yield f"{inputs}return {space}{name}({arguments})\n"


def templates() -> list[str]:
    """Those of the manual, and each op on inputs of free sizes."""
    texts = [text for text in programs() if re.search(r"\b(dim|one_of)\(", text)]
    free = "n, m = dim(1, 4), dim(0, 3)\n"
    return texts + [free + call.replace("[2, 2]", "[n, m]") for call in op_calls()]


def request(text: str) -> bytes:
    """A RunStreamRequest after its length, from protobuf's text format."""
    command = ["protoc", "--encode=stridewise.v1.RunStreamRequest", "stridewise/v1/service.proto"]
    return delimited(subprocess.check_output(command, input=text.encode(), cwd=ROOT / "proto"))


def delimited(message: bytes) -> bytes:
    size, prefix = len(message), bytearray()
    while size >= 128:
        prefix.append(size % 128 + 128)
        size //= 128
    return bytes([*prefix, size]) + message


def streams() -> Iterator[bytes]:
    for text in [*programs(), *op_calls()]:
        yield delimited(b"\x12" + delimited(b"\x12" + delimited(b"\n" + delimited(text.encode()))))
    view = 'dtype: "i16" shape: [2, 2] strides: [1, 2] storage: 1'
    program = 'program {text: "x = input(i16, [2, 2])\\ny = input(i16, [2, 2])\\nreturn x + y"}'
    inputs = " ".join(f'inputs {{key: "{name}" value {{{view}}}}}' for name in "xy")
    yield b"".join(
        request(text)
        for text in [
            'chunks {storage: 1 size: 8 data: "abcd"}',
            'chunks {storage: 1 offset: 4 data: "efgh"} keep {storages: 1}',
            f"run {{{program} {inputs}}}",
            f"fetch {{tensors {{{view}}}}}",
            "release {storages: 1}",
        ]
    )
    yield request("""run {
        program {text: "x = input(f32, [2, 3])\\nreturn x.sum(0)"}
        chunks {storage: 1 data: "\\2\\0\\1"}
        sparse_inputs {key: "x" value {
            shape: [2, 3]
            row_starts {dtype: "i64" shape: 3 values {ints: [0, 2, 3]}}
            columns {dtype: "u8" shape: 3 storage: 1}
            values {dtype: "f32" shape: 3 values {floats: [1, 2, 3]}}}}}""")
    yield request("""run {
        inputs {key: "q" value {dtype: "qu8" shape: 2 scale: 0.5 values {ints: [1, 2]}}}
        program {graph {
            inputs {name: "q" dtype: "qu8" shape: 2 scale: 0.5}
            inputs {name: "a" dtype: "u8" shape: [2, 2] storage: "abcd"}
            inputs {name: "b" dtype: "u8" shape: 2 offset: 1 base: "a"}
            inputs {name: "c" dtype: "bool" shape: 2 data {bools: [true, false]}}
            inputs {name: "d" dtype: "f16" shape: [4, 4] density: 0.2 low {int_value: 1}
                    high {float_value: 2}}
            outputs: ["q", "b", "c", "d"]}}}""")


def npy(descr: str, shape: tuple[int, ...], data: bytes, version: int = 1) -> bytes:
    header = repr({"descr": descr, "fortran_order": version > 1, "shape": shape}) + "\n"
    length = struct.pack("<H" if version == 1 else "<I", len(header))
    return b"\x93NUMPY" + bytes([version, 0]) + length + header.encode() + data


def arrays() -> Iterator[bytes]:
    for descr in ["|b1", "|u1", ">i2", "<f2", "<f4", ">f8", "<u8"]:
        for version, shape in [(1, (2, 3)), (2, (3, 1, 2)), (3, ())]:
            yield npy(descr, shape, bytes(range(6 * int(descr[2]))), version)


def archives() -> Iterator[bytes]:
    def integers(*values: int) -> bytes:
        return npy("<i4", (len(values),), struct.pack(f"<{len(values)}i", *values))

    common = {"shape": integers(2, 2), "data": npy("<f4", (3,), struct.pack("<3f", 1, 2, 3))}
    compressed = {"indptr": integers(0, 2, 3), "indices": integers(1, 0, 1)}
    coordinates = {"row": integers(1, 0, 1), "col": integers(1, 0, 1)}
    kinds = [(b"csr", compressed), (b"csc", compressed), (b"coo", coordinates)]
    matrices = [{"format": npy("|S3", (), name), **common, **places} for name, places in kinds]
    for members in [common, *matrices]:
        yield b"".join(f"@member {name}.npy\n".encode() + data for name, data in members.items())
        for method in [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED]:
            zipped = io.BytesIO()
            with zipfile.ZipFile(zipped, "w", method) as archive:
                for name, data in members.items():
                    archive.writestr(f"{name}.npy", data)
            yield zipped.getvalue()


def safetensors() -> Iterator[bytes]:
    quantized = {"stridewise.quantization": "1", "q.scale": "0.5", "q.zero_point": "3"}
    for dtype, size in [("F32", 4), ("BF16", 2), ("F8_E4M3", 1), ("BOOL", 1), ("I64", 8)]:
        for metadata in [{"format": "pt"}, quantized]:
            header = {
                "__metadata__": metadata,
                "q": {"dtype": "U8", "shape": [8], "data_offsets": [0, 8]},
                "x": {"dtype": dtype, "shape": [2, 2], "data_offsets": [8, 8 + 4 * size]},
            }
            text = json.dumps(header).encode()
            yield struct.pack("<Q", len(text)) + text + bytes(range(8 + 4 * size))


def matrices() -> Iterator[bytes]:
    for text in [
        "coordinate real general\n% note\n2 3 3\n1 1 1.5\n2 3 -2D3\n1 1 4\n",
        "coordinate integer skew-symmetric\n3 3 2\n2 1 7\n3 2 -128\n",
        "coordinate pattern symmetric\r\n2 2 2\r\n1 1\r\n2 1\r\n",
        "array real general\n2 2\n1\n0\n3\n4\n",
        "array unsigned-integer symmetric\n2 2\n1\n2\n3\n",
    ]:
        whole = f"%%MatrixMarket matrix {text}"
        yield from [whole.encode(), whole.encode("utf-16"), gzip.compress(whole.encode(), mtime=0)]


def records() -> Iterator[str]:
    origin = {"campaign": {"block": {"begin": 2, "end": 40}, "target": {"client": "exec:a"}}}
    done = [{"begin": 2, "end": 10}, {"begin": 20, "end": 24}]
    known = [{"id": "ab", "current_id": "cd", "verdict": "VERDICT_CRASH"}]
    shard = {"origin": origin, "shards": 2, "done": done, "totals": {"programs": 6}, "seconds": 1}
    other = {**shard, "shard": 1, "findings": ["cd"], "known": known, "accepted": ["cd"]}
    yield json.dumps({"format": 1, "shards": [other]})
    yield json.dumps({"format": 1, "merged": True, "shards": [shard, other]})
    whole = {**shard, "shards": 1, "totals": {"programs": 12}}
    yield json.dumps({"format": 1, "merged": True, "shards": [whole, other]})
    finding = {"id": "ab", "companions": [{}], "judgement": {"verdict": "VERDICT_ERROR"}}
    yield json.dumps({"format": 2, "finding": finding, "variants": [{"id": "cd"}], "hits": "2"})


def write(folder: Path, target: str, seeds: Iterable[bytes | str], words: Iterable[str]) -> None:
    (folder / "seeds" / target).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        data = seed.encode() if isinstance(seed, str) else seed
        (folder / "seeds" / target / str(number)).write_bytes(data)
    lines = [f'"{word}"\n' for word in sorted({*words, *EDGES}) if len(word) < 64]
    (folder / f"{target}.dict").write_text("".join(lines))


def main(folder: Path) -> None:
    profiles = [path.read_text() for path in sorted(ROOT.glob("profiles/*.toml"))]
    names = [*quoted_words("language.md", "ops.md"), *keyword.kwlist]
    write(folder, "text", [*programs(), *op_calls()], names)
    write(folder, "template", templates(), [*quoted_words("templates.md"), *names])
    write(folder, "wire", streams(), [])
    write(folder, "npy", arrays(), ["True", "False", "|O", "<c8", "|V2", "L,"])
    write(folder, "npz", archives(), ["csr", "csc", "coo", "<i8", "<u8", ">i4", "|b1", "<f8"])
    write(folder, "safetensors", safetensors(), ["null", "true", "I8", "U64", "F64", "QU8", "[]"])
    write(folder, "mtx", matrices(), ["complex", "hermitian", "double", "pattern", "symmetric"])
    write(folder, "profile", [*profiles, *blocks("toml")], quoted_words("profiles.md", "ops.md"))
    write(folder, "folder", records(), words_in(*records()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
