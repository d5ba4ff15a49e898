"""Reads gcov's JSON. A line of a template counts once; a function once per instantiation."""

import collections
import json
import sys
from pathlib import Path

library = Path(sys.argv[1], "qcu").resolve()
reached: dict[Path, dict[int, bool]] = collections.defaultdict(
    lambda: collections.defaultdict(bool)
)
idle: list[str] = []
for record in json.load(sys.stdin)["files"]:
    path = Path(record["file"]).resolve()
    if path.is_relative_to(library):
        for line in record["lines"]:
            reached[path.relative_to(library)][line["line_number"]] |= line["count"] > 0
        idle += [f["name"] for f in record["functions"] if f["execution_count"] == 0]

for path, lines in sorted(reached.items()):
    if missed := [number for number, hit in sorted(lines.items()) if not hit]:
        print(f"{path}:", *missed)
print("never called:", *sorted(idle))
hits = [hit for lines in reached.values() for hit in lines.values()]
print(f"{sum(hits)} of {len(hits)} lines, {sum(hits) / len(hits):.1%}")
sys.exit(sum(hits) < 0.95 * len(hits))
