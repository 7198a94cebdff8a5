"""Seeded tables, each with one difficulty, and what each learner must reach on it."""

from dataclasses import dataclass, field


def whole(name, values, of="i"):
    return f"floor(u({of}, '{name}') * {values})::INT AS {name}"


def real(name, most, of="i"):
    return f"round(u({of}, '{name}') * {most}, 2) AS {name}"


def one_of(name, values):
    return f"{values.split()}[1 + floor(u(i, '{name}') * {len(values.split())})::INT] AS {name}"


def event(log_odds, of="i"):
    return f"if(u({of}, 'y') < 1 / (1 + exp(-({log_odds}))), 'yes', 'no') AS y"


NOISE = "(u(i, 'e') + u(i, 'f') + u(i, 'g') - 1.5) * 2"
IDLE = [real("idle", 100), one_of("colour", "red green blue grey pink")]
LOANS = [
    real("income", 100),
    f"if(u(i, 'blank') < 0.1, NULL, {whole('age', 60).removesuffix(' AS age')} + 18) AS age",
    one_of("job", "clerk cook driver farmer nurse pilot smith teacher"),
    real("debt", 50),
    *IDLE,
    event(
        "-1.5 - income / 40 + debt / 25 + coalesce((40 - age) / 40, 0.8)"
        " + 0.9 * (job IN ('cook', 'driver'))::INT"
    ),
]
SQUARES = [one_of(name, "x o") for name in "abcdefghi"]
LINES = ("abc", "def", "ghi", "adg", "beh", "cfi")


@dataclass(frozen=True)
class Case:
    """`learners` gives each one's least score on the holdout, and its most conditions."""

    rows: int
    columns: list[str]
    learners: dict[str, tuple[float, int]]
    options: dict = field(default_factory=dict)


CASES = {
    "rare-event": Case(
        30_000,
        [
            real("amount", 500),
            whole("hour", 24),
            one_of("channel", "web shop phone"),
            *IDLE,
            event("-5.5 + 2.5 * (amount > 420)::INT + 2.5 * (hour < 4 AND channel = 'web')::INT"),
        ],
        {"sq-pruned": (0.87, 9), "scorecard": (0.88, 9), "boost": (0.88, 12)},
        {"sample": 6000},
    ),
    "interactions": Case(
        6000,
        [
            *(real(name, 10) for name in "abcd"),
            *IDLE,
            event("-2.5 + 4 * (a > 6 AND b <= 3)::INT + 3.5 * (b > 7 AND c > 4 AND d <= 8)::INT"),
        ],
        {"sq-pruned": (0.85, 10), "scorecard": (0.85, 12), "boost": (0.86, 22)},
    ),
    "loans": Case(
        9000, LOANS, {"sq-pruned": (0.69, 25), "scorecard": (0.74, 25), "boost": (0.74, 29)}
    ),
    "budget": Case(
        9000,
        LOANS,
        {"sq-pruned": (0.69, 31), "scorecard": (0.74, 25), "boost": (0.74, 25)},
        {"budget": "7%", "sample": 4000},
    ),
    "precision": Case(
        9000, LOANS, {"sq-pruned": (0.69, 25), "scorecard": (0.74, 21)}, {"min_precision": "45%"}
    ),
    "size": Case(6000, LOANS, {"sq-pruned": (0.66, 9), "scorecard": (0.74, 9)}, {"size": 6}),
    "groups": Case(
        6000,
        [
            "i // 12 AS patient",
            whole("age", 80, "i // 12"),
            real("mass", 40, "i // 12"),
            real("pulse", 90),
            event("-2 + 2.2 * (age > 55)::INT", "i // 12"),
        ],
        {"sq-pruned": (0.68, 4), "scorecard": (0.69, 6), "boost": (0.67, 10)},
        {"group": "patient"},
    ),
    "many-classes": Case(
        4500,
        [
            *(real(name, 12) for name in "abc"),
            *IDLE,
            f"'k' || greatest(0, least(3, floor((a + c / 3 + {NOISE} / 2) / 4)))::INT"
            " || floor(b / 4)::INT AS y",
        ],
        {"sq-pruned": (0.85, 107), "scorecard": (0.84, 156), "boost": (0.86, 757)},
    ),
    "few-rows": Case(
        180,
        [
            *(real(name, 10) for name in "ab"),
            one_of("kind", "p q r"),
            f"CASE WHEN a + {NOISE} / 2 > 7 THEN 'high' WHEN b > 5 AND kind <> 'p' THEN 'wide'"
            " ELSE 'low' END AS y",
        ],
        {
            "sq-pruned": (0.94, 6),
            "scorecard": (0.94, 12),
            "boost": (0.94, 15),
            "sq": (0.75, 52),
            "aq": (0.94, 13),
            "cn2": (0.92, 6),
            "cn2-unordered": (0.9, 22),
            "abcn2": (0.92, 18),
            "hct": (0.94, 11),
            "trg": (0.85, 12),
            "trs": (0.85, 12),
            "iwp": (0.89, 13),
            "sphere": (0.87, 11),
        },
    ),
    "lines": Case(
        700,
        [
            *SQUARES,
            "if("
            + " OR ".join(f"{' || '.join(line)} = 'xxx'" for line in LINES)
            + ", 'won', 'open') AS y",
        ],
        {"sq-pruned": (0.99, 16), "boost": (0.99, 24)},
        {"keep_copies": True},
    ),
    "parity": Case(
        600,
        [*(whole(name, 2) for name in "abc"), whole("d", 3), "(a + b) % 2 + 2 * c AS y"],
        {"sq-pruned": (0.74, 7)},
    ),
    "amounts": Case(
        6000,
        [
            real("area", 200),
            whole("floor", 12),
            one_of("town", "ash elm fir oak yew"),
            *IDLE,
            "round(area * 2 - 150 + 90 * (town IN ('oak', 'elm'))::INT"
            f" - 120 * (floor < 2 AND area > 120)::INT + 40 * {NOISE}) AS y",
        ],
        {"sq-pruned": (0.88, 49), "scorecard": (0.89, 21), "boost": (0.89, 49)},
    ),
    "heavy-tail": Case(
        9000,
        [
            real("power", 10),
            one_of("cover", "basic plus full"),
            *IDLE,
            f"round(100 * exp(power / 5 + 0.8 * (cover = 'full')::INT + 0.8 * {NOISE}), 2) AS y",
        ],
        {"sq-pruned": (0.27, 13), "scorecard": (0.28, 12), "boost": (0.29, 15)},
        {"sample": 4000},
    ),
}
