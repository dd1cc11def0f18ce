"""Builds a firmware image, and runs one on an emulated board."""

import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = ROOT / "target/firmware"
# With `-icount shift=0` each instruction takes a nanosecond, so a board's timer counts them.
QEMU_OPTIONS = "-nic none -display none -icount shift=0 -chardev stdio,id=out -semihosting-config enable=on,chardev=out"


@dataclass(frozen=True)
class Board:
    """Rust's target, the emulator's command with a place for the image, and the address of the flash."""

    target: str
    emulator: str
    flash: int


CORTEX_M4 = Board("thumbv7em-none-eabihf", "qemu-system-arm -M mps2-an386 -kernel {}", 0)
RV32 = Board(
    "riscv32imc-unknown-none-elf",
    "qemu-system-riscv32 -M virt -bios none -device loader,file={},cpu-num=0",
    0x8000_0000,
)


def call(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def command_line() -> Path:
    """The `winterleaf` binary that WINTERLEAF names, or else one that is built now."""
    if "WINTERLEAF" in os.environ:
        return Path(os.environ["WINTERLEAF"]).resolve()
    subprocess.run(["cargo", "build", "-q", "--features", "cli,research"], check=True, cwd=ROOT)
    return ROOT / "target/debug/winterleaf"


def cargo(subcommand: str, *arguments: str, board: Board = CORTEX_M4, crate: Path = HERE) -> None:
    """Runs cargo for `board`. A Rust that lacks the target builds its library from source."""
    target = board.target
    command = ["cargo", subcommand, "-q", "--locked", "--target", target, "--target-dir", str(BUILD)]
    environment = dict(os.environ)
    if not Path(call("rustc", "--print", "target-libdir", "--target", target).strip()).exists():
        command.append("-Zbuild-std=core,alloc")
        environment["RUSTC_BOOTSTRAP"] = "1"
    subprocess.run([*command, *arguments], check=True, cwd=crate, env=environment)


def build(binary: str, features: str, *flags: str, board: Board = CORTEX_M4) -> Path:
    """Builds one of the firmware's binaries. `flags` go to the compiler."""
    cargo("rustc", "--release", "--features", features, "--bin", binary, "--", "-Dwarnings", *flags, board=board)
    return BUILD / board.target / "release" / binary


def emulate(image: Path, *slots: bytes, board: Board = CORTEX_M4) -> subprocess.CompletedProcess[str]:
    """Runs `image`, with `slots` in flash where `firmware::slot` finds them."""
    command = [word.format(image) for word in board.emulator.split()] + QEMU_OPTIONS.split()
    with tempfile.TemporaryDirectory() as scratch:
        for number, data in enumerate(slots):
            file = Path(scratch, f"slot{number}")
            file.write_bytes(len(data).to_bytes(4, "little") + data)
            address = board.flash + ((number + 4) << 18)
            command += ["-device", f"loader,file={file},addr={address},force-raw=on"]
        return subprocess.run(
            command, check=False, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600
        )


def section_size(image: Path, section: str) -> int:
    """The bytes in one section of `image`, such as `.text`."""
    rows = [line.split() for line in call("arm-none-eabi-size", "-A", image).splitlines()]
    return sum(int(row[1]) for row in rows if row[:1] == [section])


def flipped(data: bytes, at: int) -> bytes:
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]
