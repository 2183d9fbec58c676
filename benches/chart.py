"""Draws docs/images/performance.svg from the first table of docs/performance.md."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).resolve().parents[1] / "docs"
OURS, THEIRS, INK = "#d97706", "#a8a29e", "#292524"


def headline() -> list[list[str]]:
    """The job, its seconds, the peer and the peer's seconds."""
    [table, *_] = re.findall(r"(?m)(?:^\|.*\n)+", (DOCS / "performance.md").read_text())
    rows = table.replace("`", "").splitlines()[2:]
    return [[cell.strip() for cell in row.split("|")[1:5]] for row in rows]


def main() -> None:
    rows = headline()
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "blkdat", "text.color": INK})
    figure, panels = plt.subplots(len(rows), figsize=(7, 0.9 * len(rows)), layout="constrained")
    for panel, (job, ours, peer, theirs) in zip(panels, rows, strict=True):
        bars = panel.barh([1, 0], [float(ours), float(theirs)], color=[OURS, THEIRS])
        panel.bar_label(bars, [f"blkdat, {ours} s", f"{peer}, {theirs} s"], padding=5, size=9)
        panel.set_title(job, loc="left", size=10, weight="bold", pad=3)
        panel.set_xlim(0, 1.6 * max(float(ours), float(theirs)))
        panel.axis("off")
    figure.savefig(DOCS / "images" / "performance.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
