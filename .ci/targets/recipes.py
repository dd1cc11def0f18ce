"""Runs the commands of docs/firmware.md as they are written. `run` puts the programs on the path.

Each recipe must end with its verifier accepting. The commands after the signing are then run again,
on an altered signature and on an altered message, and the verifier must refuse both.
"""

import itertools
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
GUIDE = (ROOT / "docs/firmware.md").read_text()
# These need wolfBoot's own sources, which are in no registry.
WOLFBOOT_TOOLS = ("tools/keytools/", "make ")


@dataclass
class Recipe:
    """A section of the guide, and how to tell its verifier's verdict."""

    heading: str
    accepted: str
    refused: str
    signature: str = "firmware.bin.sig"
    message: str = "firmware.bin"
    # It runs with the target's own set, and then with each of these.
    other_sets: list[str] = field(default_factory=list)
    # A last command, for a target whose own verifier cannot be had.
    stand_in: str = ""


NXPCRYPTO_VERDICTS = ("Signature IS matching", "Signature IS NOT matching")
RECIPES = {
    "wolfboot": Recipe(
        "wolfBoot",
        "accepted",
        "refused",
        signature="firmware_v1_digest.bin.sig",
        message="firmware_v1_digest.bin",
        other_sets=["HSS_SHA256_M32_H5_W8+H5_W8", "LMS_SHA256_M32_H5_W1", "XMSS-SHA2_10_256", "XMSSMT-SHA2_20/4_256"],
        stand_in="eval \"export $(winterleaf info keys/release | sed -n 's/^configure//p')\"\n"
        "wolfssl-verify public.bin firmware_v1_digest.bin.sig firmware_v1_digest.bin",
    ),
    "caliptra": Recipe(
        "Caliptra",
        *NXPCRYPTO_VERDICTS,
        signature="header.bin.sig",
        message="header.bin",
        stand_in="nxpcrypto signature verify -k public.bin -a sha384 -i header.bin -s header.bin.sig",
    ),
    "mbedtls": Recipe("Mbed TLS", "accepted", "refused"),
    "openssl": Recipe(
        "OpenSSL",
        "Signature Verified Successfully",
        "Signature Verification Failure",
        other_sets=["HSS_SHA256_M24_H5_W1", "LMS_SHAKE_M32_H5_W8", "LMS_SHAKE_M24_H10_W2"],
    ),
    "jdk": Recipe("The JDK", "accepted", "refused", other_sets=["HSS_SHA256_M32_H10_W2+H5_W8"]),
    "spsdk": Recipe("NXP's SPSDK", *NXPCRYPTO_VERDICTS, other_sets=["HSS_SHA256_M24_H5_W8"]),
    "infineon": Recipe(
        "Infineon's edgeprotecttools",
        "Image verified successfully",
        "Invalid image signature",
        signature="payload.bin.sig",
        message="unsigned.bin",
        other_sets=["LMS_SHA256_M24_H5_W8", "XMSS-SHA2_10_256"],
    ),
    "pyhsslms": Recipe("No target", "is valid", "verification failed", other_sets=["HSS_SHAKE_M24_H5_W4+H5_W2"]),
}


def block(heading: str, language: str = "sh") -> list[str]:
    """The lines of the first block of code in the guide's section of that name."""
    section = re.search(rf"^#+ {re.escape(heading)}\n(.*?)(?=^##|\Z)", GUIDE, re.MULTILINE | re.DOTALL)
    code = section and re.search(rf"^```{language}\n(.*?)^```", section[1], re.MULTILINE | re.DOTALL)
    if not code:
        sys.exit(f"the guide has no {language} block under {heading!r}")
    return code[1].replace("\\\n", "").splitlines()


class Desk:
    """A new directory with the files that the recipes start from."""

    def __init__(self, scratch: Path) -> None:
        self.path = Path(tempfile.mkdtemp(dir=scratch))
        (self.path / "examples").symlink_to(ROOT / "examples")
        for name, size in [("firmware.bin", 20_000), ("header.bin", 156), ("firmware_v1_digest.bin", 32)]:
            (self.path / name).write_bytes(os.urandom(size))

    def attempt(self, commands: list[str]) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            ["bash", "-euc", "\n".join(commands)],
            cwd=self.path,
            env=os.environ | {"XDG_STATE_HOME": str(self.path / "state")},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )

    def run(self, commands: list[str]) -> str:
        result = self.attempt(commands)
        if result.returncode != 0:
            sys.exit("\n".join(["these commands failed:", *commands, result.stdout]))
        return result.stdout


def expect_verdict(printed: str, wanted: str, unwanted: str) -> None:
    # Some of the tools end with status 0 either way, and a crash must not pass for a refusal.
    if wanted not in printed or unwanted in printed:
        sys.exit(f"expected {wanted!r}, and got:\n{printed}")


def check_recipe(recipe: Recipe, params: str | None, desk: Desk) -> None:
    commands = [line for line in block(recipe.heading) if not line.startswith(WOLFBOOT_TOOLS)]
    if params:
        commands = [line.replace("winterleaf keygen", f"winterleaf keygen --params {params}") for line in commands]
    if params and params.startswith("XMSS"):
        commands = [line.replace("--alg lms", "--alg xmss") for line in commands]
    signing = next(at for at, line in enumerate(commands) if line.startswith("winterleaf sign"))
    desk.run(commands[: signing + 1])

    verifying = [*commands[signing + 1 :], recipe.stand_in]
    expect_verdict(desk.run(verifying), recipe.accepted, recipe.refused)
    for file in [desk.path / recipe.signature, desk.path / recipe.message]:
        original = file.read_bytes()
        altered = bytearray(original)
        # A third of the way in lies inside a one-time signature, clear of every type code.
        altered[len(altered) // 3] ^= 1
        file.write_bytes(altered)
        expect_verdict(desk.attempt(verifying).stdout, recipe.refused, recipe.accepted)
        file.write_bytes(original)


def check_signing_helper(desk: Desk) -> None:
    """Speaks to the guide's helper command as ASPEED's image tool does: a line of hex each way."""
    recipe = RECIPES["caliptra"]
    helper = next(line for line in block(recipe.heading, "toml") if "sign_helper =" in line).split('"')[1]
    desk.run([f"sha384sum header.bin | cut -d ' ' -f 1 | {helper} >answer"])
    (desk.path / recipe.signature).write_bytes(bytes.fromhex((desk.path / "answer").read_text()))
    expect_verdict(desk.run([recipe.stand_in]), recipe.accepted, recipe.refused)


def check_wolfboot_sets(desk: Desk) -> None:
    """`keygen --for wolfboot` must take the very LMS sets that wolfSSL has."""
    for levels, height, w in itertools.product(range(1, 6), [5, 10, 15, 20, 25], [1, 2, 4, 8]):
        theirs = desk.run([f"LMS_LEVELS={levels} LMS_HEIGHT={height} LMS_WINTERNITZ={w} wolfssl-verify"])
        params = "HSS_SHA256_M32_" + "+".join([f"H{height}_W{w}"] * levels)
        # The directory is taken, so a set that passes is not made either.
        ours = desk.attempt([f"winterleaf keygen --for wolfboot --params {params} keys/release"]).stdout
        verdicts = ["never overwritten", "does not take"]
        expect_verdict(ours, *(verdicts if theirs.strip() == "known" else reversed(verdicts)))


def check_ceremony(desk: Desk) -> None:
    (desk.path / "passphrase").write_text("only for this check\n")
    desk.run(["mkdir safe releases", "cp firmware.bin releases/v42"])
    commands = [*block("The key ceremony"), *block("Each release")]
    commands = [line.replace("/media/safe", "safe") for line in commands]
    desk.run(['export WINTERLEAF_PASSPHRASE="$(cat passphrase)"', *commands])


def main() -> None:
    scratch = Path(sys.argv[1])
    names = sys.argv[2:] or [name for name in RECIPES if name != "openssl"]
    if unknown := set(names) - set(RECIPES):
        sys.exit(f"there is no recipe {unknown.pop()}; choose among {', '.join(RECIPES)}")
    check_ceremony(Desk(scratch))
    for name in names:
        for params in [None, *RECIPES[name].other_sets]:
            desk = Desk(scratch)
            check_recipe(RECIPES[name], params, desk)
            print(f"{name}, {params or 'its own set'}: accepted, and refused when altered", flush=True)
        if name == "caliptra":
            check_signing_helper(desk)
        if name == "wolfboot":
            check_wolfboot_sets(desk)


if __name__ == "__main__":
    main()
