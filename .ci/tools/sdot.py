"""Estimates, with llvm-mca, how near the `sdot` kernel's inner loop comes to a core's peak: sdot.py BINARY"""

import re
import subprocess
import sys

# 4 rows by 4 vectors by the 4 groups of a span.
SDOTS = 64
# By Arm's optimisation guides, in `sdot`s a cycle. A Neoverse N1 has the pipeline of a Cortex-A76.
PEAKS = {"cortex-a76": 2, "neoverse-n1": 2, "cortex-a55": 1}
LEAST_SHARE = 0.7
ITERATIONS = 500


def run(*command, text=None):
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def inner_loop(binary):
    """The shortest stretch that ends in a jump back to its start, and holds a whole tile's `sdot`s."""
    listing = run("llvm-objdump-19", "-d", "--no-show-raw-insn", "--mattr=+dotprod", binary)
    lines = re.findall(r"^ +([0-9a-f]+):\s+(.*)", listing, re.MULTILINE)
    loops = []
    for end, (address, instruction) in enumerate(lines):
        if jump := re.match(r"(b|b\.\w+|cbn?z)\s.*0x([0-9a-f]+) <", instruction):
            start = end - (int(address, 16) - int(jump[2], 16)) // 4
            if SDOTS <= end - start <= 4 * SDOTS:
                loops.append([instruction for _, instruction in lines[start : end + 1]])
    whole = [loop for loop in loops if sum(line.startswith("sdot") for line in loop) == SDOTS]
    return [re.sub(r"0x[0-9a-f]+ <.*", "start", line) for line in min(whole, key=len)]


loop = inner_loop(sys.argv[1])
shares = {}
for core, peak in PEAKS.items():
    options = ["-mtriple=aarch64", f"-mcpu={core}", f"-iterations={ITERATIONS}"]
    report = run("llvm-mca-19", *options, text="\n".join(["start:", *loop]))
    cycles = int(re.search(r"Total Cycles: +(\d+)", report)[1]) / ITERATIONS
    shares[core] = SDOTS / peak / cycles
    print(f"{core}: {len(loop)} instructions in {cycles:.1f} cycles, {shares[core]:.0%} of the peak")
if shares["cortex-a76"] < LEAST_SHARE:
    sys.exit(f"FAILED: the loop is under {LEAST_SHARE:.0%} of a Cortex-A76's peak")
