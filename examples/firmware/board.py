"""Builds a firmware image, and runs one on an emulated Cortex-M4."""

import os
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = ROOT / "target/firmware"
CORTEX_M4 = "thumbv7em-none-eabihf"
# With `-icount shift=0` each instruction takes a nanosecond, so the board's timer counts them.
QEMU = "qemu-system-arm -M mps2-an386 -nic none -display none -icount shift=0 -chardev stdio,id=out"


def call(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def command_line() -> Path:
    """The `winterleaf` binary that WINTERLEAF names, or else one that is built now."""
    if "WINTERLEAF" in os.environ:
        return Path(os.environ["WINTERLEAF"]).resolve()
    subprocess.run(["cargo", "build", "-q", "--features", "cli,research"], check=True, cwd=ROOT)
    return ROOT / "target/debug/winterleaf"


def build(binary: str, features: str, *flags: str, target: str = CORTEX_M4) -> Path:
    """Builds one of the firmware's binaries. `flags` go to the compiler."""
    command = ["cargo", "rustc", "-q", "--locked", "--release", "--target", target, "--target-dir", str(BUILD)]
    environment = dict(os.environ)
    if not Path(call("rustc", "--print", "target-libdir", "--target", target).strip()).exists():
        command.append("-Zbuild-std=core,alloc")
        environment["RUSTC_BOOTSTRAP"] = "1"
    command += ["--features", features, "--bin", binary, "--", "-Dwarnings", *flags]
    subprocess.run(command, check=True, cwd=HERE, env=environment)
    return BUILD / target / "release" / binary


def emulate(image: Path, *slots: bytes) -> subprocess.CompletedProcess[str]:
    """Runs `image`, with `slots` in flash where `firmware::slot` finds them."""
    command = [*QEMU.split(), "-semihosting-config", "enable=on,chardev=out", "-kernel", str(image)]
    with tempfile.TemporaryDirectory() as scratch:
        for number, data in enumerate(slots):
            file = Path(scratch, f"slot{number}")
            file.write_bytes(len(data).to_bytes(4, "little") + data)
            command += ["-device", f"loader,file={file},addr={(number + 4) << 18},force-raw=on"]
        return subprocess.run(
            command, check=False, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600
        )


def section_size(image: Path, section: str) -> int:
    """The bytes in one section of `image`, such as `.text`."""
    rows = [line.split() for line in call("arm-none-eabi-size", "-A", image).splitlines()]
    return sum(int(row[1]) for row in rows if row[:1] == [section])


def flipped(data: bytes, at: int) -> bytes:
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]
