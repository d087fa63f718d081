"""Read damaged mark sheets, looking for a crash or a hang: `python -m benchmarks.fuzz [SECONDS] [SEED]`."""

import faulthandler
import itertools
import sys
import time
import traceback
from collections import Counter

from osce import analysis
from osce.exam.choices.settings import Settings
from osce.exam.ratings import Ratings
from osce.sheets import Upload, acceptance
from tests.mark_sheets import SETTINGS, Writer

HANG_SECONDS = 60
CELLS = [
    "",
    " ",
    "0",
    "-1",
    "2,5",
    "1e9",
    "ABS",
    "Total",
    "Out of",
    "Max",
    "Mean",
    "candidate",
    "item",
    "station",
    "rater",
]
CELLS += [
    "score",
    "global",
    "label",
    "Q1",
    "Q1 /0",
    "Station: X",
    "Candidate:",
    "#REF!",
    "%",
    '"',
    "a b c",
    "A score",
    7.0,
]


def damage(rows, rng):
    r, other = rng.randrange(len(rows)), rng.randrange(len(rows))
    c = rng.randrange(len(rows[r]) + 1)
    match rng.randrange(8):
        case 0:
            rows[r], rows[other] = rows[other], rows[r]
        case 1:
            rows.insert(r, list(rows[other]))
        case 2:
            rows[:] = [row[:c] + row[c + 1 :] for row in rows]
        case 3:
            rows[:] = [row[: c + 1] + row[c:] for row in rows]
        case 4:
            rows[:] = rows[: r + 1] if rng.random() < 0.5 else rows[r:]
        case 5:
            rows[:] = [list(column) for column in itertools.zip_longest(*rows, fillvalue="")][:200] or [[]]
        case _:
            r = rng.choice([r, min(r, rng.randrange(4))])
            rows[r][c : c + rng.randrange(2)] = [rng.choice(CELLS)]


def damaged_files(seed):
    writer = Writer(seed)
    rng, sheets = writer.rng, writer.sheets()
    for _ in range(rng.randint(1, 5)):
        damage(rng.choice(list(sheets.values())), rng)
    files = writer.files(sheets)
    if rng.random() < 0.15:
        content = bytearray(files[0].content or b" ")
        for _ in range(rng.randint(1, 4)):
            content[rng.randrange(len(content))] = rng.randrange(256)
        files[0] = Upload(files[0].name, bytes(content))
    return files


def outcome(seed):
    settings = Settings(**SETTINGS) if seed % 2 else Settings()
    reading, ratings = acceptance.check(damaged_files(seed), settings)
    reading.model_dump_json()
    if not isinstance(ratings, Ratings):
        return "refused"
    analysis.analyse(ratings, settings)
    return "read"


def main(seconds=600, first_seed=0):
    outcomes, deadline = Counter(), time.monotonic() + float(seconds)
    for seed in itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.count(int(first_seed))):
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        try:
            outcomes[outcome(seed)] += 1
        except Exception as error:
            outcomes["crashed"] += 1
            ours = [
                frame for frame in traceback.extract_tb(error.__traceback__) if "site-packages" not in frame.filename
            ]
            print(f"Seed {seed}: {ours[-1].name}, line {ours[-1].lineno}: {error!r:.150}", flush=True)
    print(dict(outcomes))
    return outcomes["crashed"] > 0


if __name__ == "__main__":
    sys.exit(int(main(*sys.argv[1:])))
