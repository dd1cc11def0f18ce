"""The keys, signatures and messages that the library is given, and the results that it must give."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import board

# For each hash's feature, its name in a set of LMS and of XMSS. The dots stand for XMSS's heights.
HASHES = {
    "sha256": ("SHA256_M32", "SHA2_..._256"),
    "sha256-192": ("SHA256_M24", "SHA2_..._192"),
    "shake256": ("SHAKE_M32", "SHAKE256_..._256"),
    "shake256-192": ("SHAKE_M24", "SHAKE256_..._192"),
    "sha512": (None, "SHA2_..._512"),
    "shake128": (None, "SHAKE_..._256"),
    "shake256-512": (None, "SHAKE_..._512"),
}
LMS_HASHES = ["sha256", "sha256-192", "shake256", "shake256-192"]
XMSS_HASHES = ["sha256", "sha512", "shake128", "shake256-512", "sha256-192", "shake256", "shake256-192"]
# For each scheme, the hash of each type code from 0 on (RFC 8554, RFC 9858, RFC 8391 and SP 800-208).
LMS_CODES = [None] * 5 + [it for it in LMS_HASHES for _ in range(5)]
CODES: dict[str, list[str | None]] = {
    "lms": LMS_CODES,
    "hss": LMS_CODES,
    "xmss": [None] + [it for it in XMSS_HASHES for _ in range(3)],
    "xmssmt": [None] + [it for it in XMSS_HASHES for _ in range(8)],
}
# Every scheme with every hash that it has.
PAIRS = [(scheme, hash_name) for scheme in CODES for hash_name in HASHES if hash_name in CODES[scheme]]
IMAGE = bytes(range(250)) * 4


@dataclass(frozen=True)
class Case:
    """`results` has the header's names for what a library with this scheme and hash may return."""

    name: str
    scheme: str
    key: bytes
    signature: bytes
    message: bytes
    results: tuple[str, ...] = ("VALID",)

    def hash_name(self) -> str | None:
        """The hash that the key's type code names, if it names one."""
        at = 4 if self.scheme == "hss" else 0
        code = int.from_bytes(self.key[at : at + 4], "big")
        codes = CODES[self.scheme]
        return codes[code] if code < len(codes) else None


def set_name(scheme: str, hash_name: str) -> str:
    """A set whose keys are quick to make."""
    lms, xmss = HASHES[hash_name]
    return {
        "lms": f"LMS_{lms}_H10_W4",
        "hss": f"HSS_{lms}_H5_W4+H5_W2",
        "xmss": f"XMSS-{xmss.replace('...', '10')}",
        "xmssmt": f"XMSSMT-{xmss.replace('...', '20/4')}",
    }[scheme]


def signed(scheme: str, hash_name: str, message: bytes = IMAGE) -> Case:
    return sign_afresh(scheme, set_name(scheme, hash_name), message)


def longest() -> Case:
    """No standard set has a longer signature, and the library's limit on lengths must let it through."""
    return sign_afresh("xmssmt", "XMSSMT-SHA2_60/12_512", IMAGE)


@cache
def sign_afresh(scheme: str, name: str, message: bytes) -> Case:
    """A signature under a fresh key, made with the commands that the README shows."""
    cli = board.command_line()
    framing = ["--bare"] if scheme == "lms" else []
    with tempfile.TemporaryDirectory() as scratch:
        directory, image, key = (Path(scratch, it) for it in ("key", "image", "key.bin"))
        image.write_bytes(message)
        commands: list[list[str | Path]] = [
            ["keygen", "--no-witness", "--params", name, directory],
            ["sign", "--key", directory, *framing, image],
            ["export", "--public-key", directory, *framing, "--format", "raw", "--output", key],
        ]
        for command in commands:
            result = subprocess.run([cli, *command], check=False, capture_output=True, text=True)
            assert result.returncode == 0, result.stderr
        return Case(name, scheme, key.read_bytes(), Path(f"{image}.sig").read_bytes(), message)


def altered(case: Case) -> Iterator[Case]:
    """A valid case with one change at a time. guards.c tries every shorter key and signature."""
    key, signature, message = case.key, case.signature, case.message
    invalid = replace(case, results=("INVALID",))
    for at in 0, 2, 7, 40, len(signature) // 2, len(signature) - 1:
        yield replace(invalid, name=f"{case.name}, signature's byte {at}", signature=board.flipped(signature, at))
    yield replace(invalid, name=f"{case.name}, longer signature", signature=signature + b"\0")
    yield replace(invalid, name=f"{case.name}, other message", message=board.flipped(message, len(message) - 1))
    yield replace(invalid, name=f"{case.name}, shorter message", message=message[:-1])
    yield replace(invalid, name=f"{case.name}, other key", key=board.flipped(key, len(key) - 1))
    bad_key = replace(case, results=("BAD_KEY",))
    yield replace(bad_key, name=f"{case.name}, longer key", key=key + b"\0")
    yield replace(bad_key, name=f"{case.name}, key's first word", key=board.flipped(key, 0))


@cache
def third_party() -> list[Case]:
    """Other people's vectors. They may be absent, unless WINTERLEAF_VECTORS says where they are."""
    path = Path(os.environ.get("WINTERLEAF_VECTORS", board.ROOT.parent / "shared/vectors"), "verify.jsonl")
    if "WINTERLEAF_VECTORS" not in os.environ and not path.exists():
        print("skipped, as WINTERLEAF_VECTORS names no folder: the third-party vectors")
        return []
    cases = []
    for vector in map(json.loads, path.read_text().splitlines()):
        key, signature, message = (bytes.fromhex(vector[it]) for it in ("public_key", "signature", "message"))
        results = ("VALID",) if vector["valid"] else ("INVALID", "BAD_KEY")
        cases.append(Case(vector["id"], vector["scheme"], key, signature, message, results))
    assert cases, f"{path} has no vectors"
    return cases
