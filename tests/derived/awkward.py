"""Texts and times that engines treat differently, and rules on them."""

from tests.support import execute

TEXTS = [
    *("50% off", "50 off", "a_b", "axb", "it's", 'say "no"', "back\\slash", "backslash", ""),
    *("CAFÉ", "café", "cafe", "İZMİR", "izmir", "ΟΔΟΣ", "οδος", "STRAẞE", "Straße", "😀😀", None),
]
WORDS = [
    "%",
    "0% o",
    "_",
    "a_b",
    "''",
    '"no"',
    "\\",
    "café",
    "CAFE",
    "izmir",
    "οδοσ",
    "ς",
    "ß",
    "😀",
]
TIMES = [
    *("2023-12-31 22:59:59.999999", "2023-12-31 23:00:00", "2023-12-31 23:59:59.999999"),
    *("2024-01-01 00:00:00", "2024-02-29 23:30:00", "2024-03-31 00:59:59", "2024-03-31 01:00:00"),
    *("2024-10-27 00:30:00", "2024-10-27 01:30:00", "1969-12-31 23:59:59.5", None),
]
FORMULAS = {
    "ratio": "a / b",
    "rest": "a % b",
    "near": "round(a / 4, 1) + round(b / 2)",
    "root": "sqrt(a) + ln(b) + power(a, 2) + power(a, 0.5) + exp(b)",
    "ends": "least(a, b, 2) - greatest(a, -b) + coalesce(a, 7) * abs(sign(b))",
    "kind": "CASE WHEN note IN ('cafe', 'axb') THEN 2 WHEN a BETWEEN 0 AND 2 THEN 1 END",
    "late": "(NOT naive > due OR a IS NULL)::INT + hour(naive) + length(note)",
}


def create_awkward_parts(db):
    execute(
        db,
        """CREATE OR REPLACE TABLE t AS
        SELECT (row_number() OVER (ORDER BY note, time))::INTEGER AS id, note,
            time::TIMESTAMP AS naive,
               (time || '+00')::TIMESTAMPTZ AS zoned, DATE '2023-12-29' + id % 6 AS due,
               nullif(id % 7 - 2, 4) AS a, nullif(id % 5 - 1, 3)::DOUBLE AS b, id % 9 * 1e12 AS y
        FROM unnest(?) AS notes(note), unnest(?) AS times(time)""",
        [TEXTS, TIMES],
    )


def awkward_tests():
    """Each condition, with plain DuckDB SQL for it. `{zone}` is that of the run."""
    tests = {}
    for word in WORDS:
        tests[f"note CONTAINS '{word}'"] = f"contains(lower(note), lower('{word}'))"
    tests["note NOT CONTAINS 'caf'"] = "NOT contains(lower(note), 'caf')"
    tests["length(note) <= 4"] = "length(note) <= 4"
    for name, clock in {
        "naive": "naive",
        "zoned": "timezone('{zone}', zoned)",
        "due": "due",
    }.items():
        tests |= {
            f"hour({name}) <= 1": f"hour({clock}) <= 1",
            f"hour({name}) = 2": f"hour({clock}) = 2",
            f"day({name}) > 30": f"day({clock}) > 30",
            f"weekday({name}) IN (Sunday, Wednesday)": f"isodow({clock}) IN (7, 3)",
            f"month({name}) = January": f"month({clock}) = 1",
        }
    tests["days(due, naive) > 0"] = "naive > due"
    tests["days(due, zoned) <= 0"] = "timezone('{zone}', zoned) <= due"
    return tests | {
        "ratio > 0.9": "b <> 0 AND a / b > 0.9",
        "ratio IS NULL": "a IS NULL OR b IS NULL OR b = 0",
        "rest <= -0.5": "b <> 0 AND a % b <= -0.5",
        "near > 1.25": "round(a / 4, 1) + round(b / 2) > 1.25",
        "root > 9": "CASE WHEN a >= 0 AND b > 0 THEN 2 * sqrt(a) + ln(b) + a * a + exp(b) > 9 END",
        "ends <= 0.5": "least(a, b, 2) - greatest(a, -b) + coalesce(a, 7) * abs(sign(b)) <= 0.5",
        "kind > 1.5": "note IN ('cafe', 'axb')",
        "late > 27.5": "(NOT naive > due OR a IS NULL)::INT + hour(naive) + length(note) > 27.5",
    }


def with_awkward_rules(db, zone, formulas=True, engine=None):
    """A run whose prediction has a bit for each test that holds, and those predictions by id."""
    tests = [*awkward_tests().items()][: None if formulas else -8]
    lines = [f"zone: {zone}", *(f"derive: {name} = {sql}" for name, sql in FORMULAS.items())]
    lines += [f"IF {test} THEN y +{2**at}" for at, (test, _) in enumerate(tests)]
    run = db.import_rules("\n".join(lines), "t", target="y", engine=engine)
    bits = (
        f"if({sql.replace('{zone}', zone)}, {2**at}::BIGINT, 0)"
        for at, (_, sql) in enumerate(tests)
    )
    return run, [total for (total,) in execute(db, f"SELECT {' + '.join(bits)} FROM t ORDER BY id")]


def exported_predictions(run, dialect, rows_of):
    query = f"SELECT prediction FROM ({run.to_sql(dialect)}) AS scored ORDER BY id"
    return [round(float(prediction)) for (prediction,) in rows_of(query)]
