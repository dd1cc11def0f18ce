#!/usr/bin/env python3
"""Checks the C library on the host and on an emulated Cortex-M4, and prints the example's sizes.

It needs what .ci/ffi installs. `--quick` builds only a few pairs of a scheme and a hash, and leaves
the default features and the third-party vectors to the host.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "examples/firmware"))
import board
from cases import CODES, PAIRS, Case, altered, longest, signed, third_party
from toolchain import FFI, Library, LinkError, Program

QUICK = "--quick" in sys.argv
HEADER = (FFI / "include/winterleaf.h").read_text()
CONSTANTS = {name: int(value, 0) for name, value in re.findall(r"#define WINTERLEAF_(\w+) \(?(-?\d\w*)", HEADER)}
# Each result's name, by its 32 bits.
RESULTS = {value % 2**32: name for name, value in CONSTANTS.items() if name.lower() not in CODES}

# How many bytes the C example may take beyond the Rust one, of flash and of stack.
MARGIN = 300

GUIDE_FRAME = """#include "board.h"
INCLUDES
#define jump_to(image) return WINTERLEAF_VALID

winterleaf_result check_image(const Slot *key, const Slot *signature_slot, const Slot *image_slot) {
    const uint8_t *signature = signature_slot->bytes, *image = image_slot->bytes;
    size_t signature_len = signature_slot->len, image_len = image_slot->len;
    (void)key;
STATEMENT
    return WINTERLEAF_INVALID;
}
"""
# The functions of either ROM that start the board, measure and print.
BOARD_FUNCTION = re.compile(r"board_|firmware::|rom::__cortex|(main|Reset|Default\w*|HardFault_?)$")
# What the library may ask of the program around it: the compiler's routines for memory and arithmetic,
# and the call through which Linux on Arm names the processor's features.
ALLOWED_IMPORT = re.compile(r"mem(cpy|move|set|cmp)|bcmp|__aeabi_\w+|__[a-z]+[sd]i[23]|getauxval")


def check_valid_is_far_from_the_rest() -> None:
    """The other checks show that the library returns the header's values."""
    assert len(RESULTS) == 6, f"two results are the same, or one was not read: {RESULTS}"
    for other in [0, *(value for value, name in RESULTS.items() if name != "VALID")]:
        distance = (other ^ CONSTANTS["VALID"]).bit_count()
        assert distance >= 12, f"{other:#x} is only {distance} bits from WINTERLEAF_VALID"


def check_symbols(archive: Path) -> None:
    """Beside the compiler's routines, the archive has two functions, and needs no heap, system or panic."""
    members = board.call("readelf", "--syms", "--wide", archive).split("\nFile: ")
    (ours,) = (it for it in members if re.match(r".*\(winterleaf_ffi", it))
    symbols = re.findall(r" (?:GLOBAL|WEAK) +\w+ +(\w+) (\S+)", ours)
    imports = [name for section, name in symbols if section == "UND"]
    assert all(map(ALLOWED_IMPORT.fullmatch, imports)), f"{archive} needs {imports}"
    # The routines in assembly are global too, under Rust's mangled names, which no C program has.
    exports = sorted(name for section, name in symbols if section != "UND" and not name.startswith(("_R", "_ZN")))
    assert exports == ["winterleaf_verify", "winterleaf_verify_chunks"], f"{archive} defines {exports}"


def check_a_panic_is_noticed() -> None:
    """With debug assertions the verifier has paths to a panic, so that build must not link."""
    library = Library(emulated=False, profile="release", pair=("lms", "sha256"))
    library.cargo("build", "--config", "profile.release.package.winterleaf.debug-assertions=true")
    try:
        library.link("example/boot.c")
    except LinkError as error:
        assert "winterleaf_can_panic" in str(error), error
    else:
        sys.exit("a library that can panic was linked")


def check_other_processors() -> None:
    """These run the portable code. It is only built here, and searched for a panic."""
    for target in "thumbv6m-none-eabi", "riscv32imc-unknown-none-elf":
        processor = board.Board(target, emulator="", flash=0)
        for features in [], ["--no-default-features", "--features", "lms,sha256"]:
            board.cargo("build", "--profile", "small", *features, board=processor, crate=FFI)
            check_symbols(board.BUILD / target / "small/libwinterleaf_ffi.a")


def slots(case: Case) -> tuple[bytes, bytes, bytes]:
    """What verdict.c and guards.c take."""
    return bytes([CONSTANTS[case.scheme.upper()]]) + case.key, case.signature, case.message


def expected(library: Library, case: Case) -> tuple[str, ...]:
    if library.pair and case.scheme != library.pair[0]:
        return ("BAD_SCHEME",)
    if library.pair and case.hash_name() != library.pair[1]:
        return ("BAD_KEY",)
    return case.results


def check_verdicts(library: Library, own_pairs: list[tuple[str, str]]) -> int:
    """Returns the count of cases. A library for one pair must refuse the valid signatures of the others."""
    cases = [signed(*pair) for pair in PAIRS]
    cases += [signed(*own_pairs[0], b""), longest()]
    cases += [case for pair in own_pairs for case in altered(signed(*pair))]
    if not (QUICK and library.emulated):
        cases += [it for it in third_party() if library.pair in (None, (it.scheme, it.hash_name()))]

    program = library.link("tests/verdict.c")
    for case in cases:
        output = program.run(*slots(case))
        assert output.returncode == 0, f"{library}: {case.name}: {output}"
        whole, in_chunks = (RESULTS[int(word, 16)] for word in output.stdout.split()[:2])
        assert whole == in_chunks, f"{library}: {case.name} is {whole} whole, but {in_chunks} in chunks"
        assert whole in expected(library, case), f"{library}: {case.name} is {whole}"
    return len(cases)


def check_guards(library: Library, own_pairs: list[tuple[str, str]]) -> None:
    for as_cpp in False, True:
        program = library.link("tests/guards.c", as_cpp=as_cpp)
        for pair in own_pairs:
            output = program.run(*slots(signed(*pair)))
            assert output.returncode == 0, f"{library}: {pair}: guards.c fails at the line, in hex: {output}"


def boot(program: Program, case: Case) -> str:
    """Checks that a ROM boots this image and no other, and returns what it printed."""
    refusal = program.run(case.key, case.signature, board.flipped(case.message, 0))
    assert refusal.returncode == 1 and refusal.stdout, f"{case.name}: not refused: {refusal}"
    output = program.run(case.key, case.signature, case.message)
    assert output.returncode == 0, f"{case.name}: a valid image was refused: {output}"
    return output.stdout


def link_example(library: Library, scheme: str, own_memcpy: bool = True) -> Program:
    return library.link("example/boot.c", f"-DSCHEME=WINTERLEAF_{scheme.upper()}", own_memcpy=own_memcpy)


def flash(rom: Program) -> int:
    """The bytes of code and constants, but for the board's functions, which differ between the ROMs."""
    functions = re.findall(r"^\w+ (\w+) [tT] (.*)", board.call("arm-none-eabi-nm", "-CS", rom.path), re.MULTILINE)
    board_bytes = sum(int(size, 16) for size, name in functions if BOARD_FUNCTION.match(name))
    return board.section_size(rom.path, ".text") + board.section_size(rom.path, ".rodata") - board_bytes


def compare_with_rust(library: Library, scheme: str, hash_name: str) -> str:
    """Gives both ROMs the same signature, and returns a row of the table. Both have the same memcpy."""
    case = signed(scheme, hash_name)
    rust = Program(board.build("rom", "", f'--cfg=scheme="{scheme}"', f'--cfg=hash="{hash_name}"'), emulated=True)
    rust_flash = flash(rust)
    rust_stack = int(boot(rust, case).split()[0], 16)
    c = link_example(library, scheme)
    c_flash = flash(c)
    c_stack = int(boot(c, case).split()[0], 16)
    assert c_flash <= rust_flash + MARGIN, f"{library}: {c_flash} bytes of flash, to Rust's {rust_flash}"
    assert c_stack <= rust_stack + MARGIN, f"{library}: {c_stack} bytes of stack, to Rust's {rust_stack}"

    plain = link_example(library, scheme, own_memcpy=False)
    boot(plain, case)
    return f"| `{scheme},{hash_name}` | {c_flash} | {rust_flash} | {c_stack} | {rust_stack} | {flash(plain)} |"


def check(library: Library) -> None:
    # Clippy for the Cortex-M4 needs a build of `core` of its own.
    if not (QUICK and library.emulated):
        library.cargo("clippy", "--", "-Dwarnings")
    library.cargo("build")
    check_symbols(library.archive())

    own_pairs = [library.pair] if library.pair else PAIRS
    count = check_verdicts(library, own_pairs)
    check_guards(library, own_pairs)
    scheme, hash_name = own_pairs[0]
    boot(link_example(library, scheme), signed(scheme, hash_name))
    print(f"{library}: {count} cases", flush=True)


def check_the_guide(library: Library) -> None:
    """Puts the C code of docs/embedded.md, as it is written, into a boot ROM with an exported key."""
    code = re.search(r"```c\n(.*?)```", (board.ROOT / "docs/embedded.md").read_text(), re.DOTALL)
    assert code, "the guide has no C code"
    includes, statement = code[1].split("\n\n", 1)
    case = signed("lms", "sha256")
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "key.bin").write_bytes(case.key)
        export = ["export", "--public-key", "key.bin", "--bare", "--format", "c", "--output", "key.h"]
        subprocess.run([board.command_line(), *export], check=True, cwd=scratch)
        source = Path(scratch, "guide.c")
        source.write_text(GUIDE_FRAME.replace("INCLUDES", includes).replace("STATEMENT", statement))
        boot(library.link(str(source)), case)


def main() -> None:
    check_valid_is_far_from_the_rest()
    check_a_panic_is_noticed()

    check(Library(emulated=False, profile="release"))
    check_the_guide(Library(emulated=False, profile="release"))
    for pair in [("lms", "sha256-192"), ("xmssmt", "shake128")] if QUICK else PAIRS:
        check(Library(emulated=False, profile="release", pair=pair))

    rows = []
    for scheme, hash_name in PAIRS:
        if hash_name == "sha256" or not QUICK:
            library = Library(emulated=True, profile="small", pair=(scheme, hash_name))
            check(library)
            # The Rust ROM has only these two hashes of ours.
            if hash_name in ("sha256", "shake256"):
                rows.append(compare_with_rust(library, scheme, hash_name))

    if not QUICK:
        check(Library(emulated=False, profile="dev"))
        check(Library(emulated=True, profile="small"))
        check(Library(emulated=True, profile="release"))
        check_other_processors()

    print("\n| features | flash | in Rust | stack | in Rust | flash with the library's `memcpy` |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    print(*rows, sep="\n")


if __name__ == "__main__":
    main()
