"""fresh_keys.py WINTERLEAF SCRATCH: imports each old signer's key, signs with it, and audits its signatures.

A key's folder has `private`, `public` and `signed`. In that, the files `old-*` were signed in turn with the key that is
imported, and any others with the other shards of that key.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import pyhsslms  # type: ignore[import-not-found]

WINTERLEAF = sys.argv[1]
SCRATCH = Path(sys.argv[2])

# These take a key through more than two lower trees, and a shard to its end.
NEW_SIGNATURES = 70


def expect(holds: bool, what: str) -> None:
    if not holds:
        sys.exit(f"failed: {what}")


def winterleaf(folder: Path, line: str, status: int = 0) -> str:
    done = subprocess.run([WINTERLEAF, *line.split()], cwd=folder, capture_output=True, text=True, check=False)
    expect(done.returncode == status, f"{folder.name}: {line}: status {done.returncode}: {done.stdout}{done.stderr}")
    return done.stderr if status == 2 else done.stdout


def sign_with_pyhsslms(folder: Path, key: Any, name: str, count: int) -> None:
    (folder / "signed").mkdir(parents=True, exist_ok=True)
    for number in range(count):
        file = folder / "signed" / f"{name}-{number:03}"
        file.write_text(file.name)
        file.with_suffix(".sig").write_bytes(key.sign(file.read_bytes()))


def pyhsslms_folder(name: str, key: Any, count: int, *, is_stale: bool = False) -> Path:
    folder = SCRATCH / "pyhsslms" / name
    when_new = key.serialize()
    sign_with_pyhsslms(folder, key, "old", count)
    (folder / "private").write_bytes(when_new if is_stale else key.serialize())
    (folder / "public").write_bytes(key.publicKey().serialize())
    return folder


def import_and_audit(folder: Path, start: int, end: int) -> None:
    """Expects the import to take the indices from `start` up to `end`."""
    private = (folder / "private").read_bytes()
    last = max(folder.glob("signed/old-*.sig")).relative_to(folder)
    source = f"--from {folder.parent.name} --public-key public --last-signature {last} private"
    winterleaf(folder, f"import --no-passphrase {source} key")
    refusal = winterleaf(folder, f"import --no-passphrase {source} second", status=2)
    expect("imported before" in refusal, f"{folder.name}: a second import says so")
    unused = json.loads(winterleaf(folder, "info --json key"))["unused"]
    expect(unused == [[start, end]], f"{folder.name} got the indices {unused}")
    expect((folder / "private").read_bytes() == private, f"{folder.name}: the source is unchanged")

    files = [f"signed/new-{number:03}" for number in range(min(NEW_SIGNATURES, end - start))]
    for file in files:
        (folder / file).write_text(file)
    winterleaf(folder, f"sign --key key {' '.join(files)}")
    count = len(list(folder.glob("signed/*.sig")))
    report = winterleaf(folder, "audit --public-key public signed")
    expect(f"{count} valid" in report, f"{folder.name}: all {count} signatures are audited: {report}")
    print(f"{folder.parent.name} {folder.name}: {start}..{end}, no reuse in {count} signatures")


def main() -> None:
    sha256 = {"lms_type": pyhsslms.lms_sha256_m32_h5, "lmots_type": pyhsslms.lmots_sha256_n32_w4}
    shake = {"lms_type": pyhsslms.lms_shake_m24_h5, "lmots_type": pyhsslms.lmots_shake_n24_w4}
    import_and_audit(pyhsslms_folder("stale-lms", pyhsslms.LmsPrivateKey(**shake), 7, is_stale=True), 7, 32)
    import_and_audit(pyhsslms_folder("one-level", pyhsslms.HssPrivateKey(1, **sha256), 7), 7, 32)
    import_and_audit(pyhsslms_folder("stale-hss", pyhsslms.HssPrivateKey(2, **shake), 65, is_stale=True), 96, 1024)
    import_and_audit(pyhsslms_folder("three-levels", pyhsslms.HssPrivateKey(3, **shake), 37), 1024, 32768)
    key = pyhsslms.HssPrivateKey(2, **sha256)
    folder = pyhsslms_folder("two-levels", key, 37)
    import_and_audit(folder, 64, 1024)

    new = folder / "signed" / "new-000"
    expect(key.publicKey().verify(new.read_bytes(), new.with_suffix(".sig").read_bytes()), "pyhsslms verifies ours")
    # The audit can fail: it must, once the old signer has gone on to the index 64.
    sign_with_pyhsslms(folder, key, "too-late", 28)
    report = winterleaf(folder, "audit --public-key public signed", status=1)
    expect("too-late-027" in report and "new-000" in report, f"the reuse is found: {report}")

    for name, start, end in [
        ("two-levels", 64, 1024),
        ("three-levels-as-pem", 1024, 32768),
        ("shard", 64, 128),
        ("lms-shard", 7, 20),
        ("lms-as-der", 7, 32),
    ]:
        import_and_audit(SCRATCH / "bouncy-castle" / name, start, end)


main()
