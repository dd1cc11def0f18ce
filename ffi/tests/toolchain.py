"""Builds the library, links C programs with it, and runs them on the host or the emulated Cortex-M4."""

import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import board

FFI = board.ROOT / "ffi"
BUILD = board.ROOT / "target/ffi"
WARNINGS = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-pedantic", "-Werror"]
CORTEX_M4 = """-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 -ffreestanding
    -ffunction-sections -nostdlib -Wl,--gc-sections -Wl,-z,noexecstack"""


@dataclass(frozen=True)
class Library:
    """One build. Without a `pair` of a scheme and a hash, it has the default features."""

    emulated: bool
    profile: str
    pair: tuple[str, str] | None = None

    def __str__(self) -> str:
        features = ",".join(self.pair or ["default"])
        return f"{'Cortex-M4' if self.emulated else 'host'}, {self.profile}, {features}"

    def cargo(self, subcommand: str, *arguments: str) -> None:
        options = ["--profile", self.profile]
        if self.pair:
            options += ["--no-default-features", "--features", ",".join(self.pair)]
        if self.emulated:
            board.cargo(subcommand, *options, *arguments, crate=FFI)
        else:
            manifest = ["--manifest-path", str(FFI / "Cargo.toml"), "--target-dir", str(BUILD)]
            board.call("cargo", subcommand, "-q", "--locked", *manifest, *options, *arguments)

    def archive(self) -> Path:
        """Where the last build for this processor and profile is."""
        directory = board.BUILD / board.CORTEX_M4.target if self.emulated else BUILD
        return directory / ("debug" if self.profile == "dev" else self.profile) / "libwinterleaf_ffi.a"

    def link(self, source: str, *flags: str, as_cpp: bool = False, own_memcpy: bool = True) -> "Program":
        """Links one file with the board and the last build. The Cortex-M4 gets no C library."""
        compiler = "arm-none-eabi-gcc" if self.emulated else "gcc"
        common = [compiler, "-Os", *WARNINGS, f"-I{FFI / 'include'}", f"-I{FFI / 'example'}", *flags]
        board_files: list[str | Path] = [FFI / "example/host.c"]
        if self.emulated:
            common += CORTEX_M4.split()
            board_files = [FFI / "example/cortex_m4.c", f"-L{board.HERE}", f"-T{FFI / 'example/cortex_m4.ld'}"]
            board_files += [FFI / "example/memory.S"] if own_memcpy else []

        BUILD.mkdir(parents=True, exist_ok=True)
        path = BUILD / Path(source).stem
        language = ["-xc++", "-std=c++11", "-fno-exceptions"] if as_cpp else ["-std=c99"]
        board.call(*common, *language, "-c", FFI / source, "-o", f"{path}.o")
        command = [*common, "-std=c99", f"{path}.o", *board_files, self.archive(), "-o", path]
        result = subprocess.run(command, check=False, capture_output=True, text=True)
        if result.returncode != 0 or result.stderr:
            raise LinkError(f"{self}: {result.stderr}")
        return Program(path, self.emulated)


class LinkError(Exception):
    """What the linker said."""


@dataclass(frozen=True)
class Program:
    """A program for one of the example's two boards."""

    path: Path
    emulated: bool

    def run(self, *slots: bytes) -> subprocess.CompletedProcess[str]:
        if self.emulated:
            return board.emulate(self.path, *slots)
        with tempfile.TemporaryDirectory() as scratch:
            files = [Path(scratch, str(number)) for number in range(len(slots))]
            for file, data in zip(files, slots):
                file.write_bytes(data)
            return subprocess.run([self.path, *files], check=False, capture_output=True, text=True, timeout=600)
