"""How often the 95% intervals on agreement hold the truth, in simulated studies.

Usage: python benchmarks/agreement_coverage.py
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support.raters import Design, coverage

STUDIES = 2000
DESIGNS = {
    "9 systems": Design(9, scale="continuous", reliability=0.85),
    "20 systems, 4 raters": Design(20, raters=4, scale="continuous", reliability=0.85),
    "30 answers": Design(30),
    "200 answers, 3 raters": Design(200, raters=3),
    "40 answers, little agreement": Design(40, reliability=0.1),
    "30 answers, 3 in 4 scores at the top": Design(30, scale="heaped"),
    "100 answers, a label used 5% of the time": Design(100, scale="rare"),
    "6 items x 9 systems, 3 raters": Design(6, 9, 3),
    "50 items x 9 systems, 3 raters": Design(50, 9, 3),
}

if __name__ == "__main__":
    for name, design in DESIGNS.items():
        shares = {key: share for key, (share, _) in coverage(design, STUDIES).items()}
        worst = min(shares, key=shares.get)
        print(f"{name}: {shares[worst]:.1%} ({worst}) to {max(shares.values()):.1%}")
