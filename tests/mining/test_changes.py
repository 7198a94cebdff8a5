"""anomalies with --metric."""

import numpy
import pandas
import pytest

from sqlsq import SqlsqError
from sqlsq.mining import segments
from sqlsq.render.terminal import summary_lines
from tests.support import execute

PERIODS = {"time": "day", "since": "2025-01-29"}


def sales(seed=0, rows=8000):
    """Four weeks and then one, in which nothing changes."""
    chance = numpy.random.default_rng(seed)
    frame = pandas.DataFrame(
        {
            "day": numpy.datetime64("2025-01-01") + chance.integers(0, 35, rows),
            "region": chance.choice(["north", "south", "east", "west"], rows),
            "device": chance.choice(["phone", "desk"], rows),
            "plan": chance.choice(["free", "basic", "gold"], rows),
            "age": chance.integers(20, 70, rows),
            "amount": chance.lognormal(4, 0.4, rows),
        }
    )
    frame.loc[frame.device == "desk", "amount"] *= 2
    return frame


def changes(db, frame, metric, **options):
    db.session.connection.register("frame", frame)
    execute(db, "CREATE OR REPLACE TABLE t AS SELECT * REPLACE (day::DATE AS day) FROM frame")
    return db.anomalies("t", metric=metric, **PERIODS, **options)


def is_recent(frame):
    return frame.day >= PERIODS["since"]


def printed(run):
    return "\n".join(summary_lines(run.summary_of()))


def test_a_fall_in_one_segment_is_a_rate_and_the_parts_add_up(db):
    frame = sales()
    hit = (frame.region == "north") & (frame.device == "desk") & (frame.plan == "gold")
    frame.loc[hit & is_recent(frame), "amount"] *= 0.3
    run = changes(db, frame, "sum(amount)")
    segment, remainder = run.records()
    assert segment["text"] == "region = north AND device = desk AND plan = gold"
    assert segment["rate"] < -3 * abs(segment["mix"])
    assert "rate: a lower mean" in printed(run)

    def a_day(rows):
        return rows.amount[is_recent(rows)].sum() / 7 - rows.amount[~is_recent(rows)].sum() / 28

    assert segment["contribution"] == pytest.approx(a_day(frame[hit]), rel=1e-12)
    assert segment["contribution"] + remainder["contribution"] == pytest.approx(
        a_day(frame), rel=1e-12
    )

    execute(db, "CREATE OR REPLACE TABLE t AS FROM t ORDER BY amount; SET threads = 2")
    assert db.reproduce(run.name)
    assert "waterfall" in db.report(run.name).html


def test_simpsons_paradox_is_a_mix(db):
    frame = sales()
    frame.loc[is_recent(frame), "amount"] *= 1.04
    frame = frame[~(is_recent(frame) & (frame.device == "desk") & (frame.index % 3 > 0))]
    run = changes(db, frame, "avg(amount)")
    segment, remainder = run.records()
    change = frame.amount[is_recent(frame)].mean() - frame.amount[~is_recent(frame)].mean()
    assert segment["text"].startswith("device = ")
    assert segment["mix"] < change < 0 < min(segment["rate"], remainder["rate"])
    assert segment["mix"] + segment["rate"] + remainder["contribution"] == pytest.approx(
        change, rel=1e-12
    )
    assert "% of the rows" in printed(run)
    assert "rate:" not in printed(run)


def test_overlapping_changes_of_a_count_share_no_row(db):
    frame = sales().drop(columns=["device", "plan", "amount"])
    more = frame[is_recent(frame) & (frame.age >= 60)]
    frame = pandas.concat(
        [frame[~(is_recent(frame) & (frame.region == "east"))], more[more.region != "east"]]
    )
    run = changes(db, frame, "count")
    parts = run.records()
    assert [part["text"][:7] for part in parts] == ["region ", "age > 5", "everyth"]
    for part in parts:
        select = f"SELECT count(*) / 7 FROM t WHERE day >= '2025-01-29' AND {part['predicate']}"
        assert execute(db, select) == [(part["recent"],)]
    assert sum(part["baseline_count"] + part["recent_count"] for part in parts) == len(frame)


def test_a_table_of_daily_totals(db):
    days = pandas.date_range("2025-01-01", periods=35)
    cells = [days, list("abcdefghij"), list("vwxyz")]
    frame = pandas.MultiIndex.from_product(cells, names=["day", "shop", "line"]).to_frame(
        index=False
    )
    frame["takings"] = numpy.random.default_rng(0).normal(100, 8, len(frame)) * (
        1 + frame.index % 5
    )
    assert changes(db, frame, "sum(takings)").records() == []
    frame.loc[is_recent(frame) & (frame.shop == "c"), "takings"] *= 0.7
    found = changes(db, frame, "sum(takings)").records()
    assert [part["text"] for part in found] == ["shop = c", "everything else"]


def test_an_even_change_and_wild_values_get_no_segment(db):
    frame = sales()
    frame.loc[is_recent(frame), "amount"] *= 0.7
    frame.loc[:2, "amount"] = [1e12, numpy.inf, numpy.nan]
    run = changes(db, frame, "sum(amount)")
    assert run.records() == []
    assert "No segment stands out" in printed(run)
    assert "Left out 2 rows with no amount." in run.notes


def test_unchanged_data_raises_few_alarms_although_a_regions_days_differ(db):
    alarms = 0
    for seed in range(6):
        frame = sales(seed, rows=3000).drop(columns=["age", "plan"])
        weather = numpy.random.default_rng(seed).lognormal(0, 0.3, 140)
        frame["amount"] *= weather[frame.groupby(["day", "region"]).ngroup()]
        alarms += bool(
            changes(db, frame, ["count", "sum(amount)", "avg(amount)"][seed % 3]).records()
        )
    assert alarms <= 1


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        ("max(amount)", r"count, sum\(COL\) or avg\(COL\)"),
        ("sum(plan)", "column of numbers"),
        ("avg(amout)", "Did you mean 'amount'"),
    ],
)
def test_refusals(db, metric, message):
    with pytest.raises(SqlsqError, match=message):
        changes(db, sales(rows=200), metric)


def test_nodes_counted_a_few_at_a_time_give_the_same_segments(db, monkeypatch):
    frame = sales(rows=3000)
    frame.loc[(frame.region == "north") & (frame.plan == "gold") & is_recent(frame), "amount"] *= (
        0.2
    )
    whole = changes(db, frame, "sum(amount)").records()
    monkeypatch.setattr(segments, "_CELLS_A_STATEMENT", 100_000)
    batched = changes(db, frame, "sum(amount)").records()
    assert whole[0]["text"] == "region = north AND plan = gold"
    assert [(r["text"], r["p_value"]) for r in batched] == [
        (r["text"], r["p_value"]) for r in whole
    ]


def flights(seed=0, rows=5000):
    """The weather sets most delays, and differs from day to day in any case."""
    chance = numpy.random.default_rng(seed)
    day = chance.integers(0, 35, rows)
    weather = {name: chance.random(35)[day] for name in ("fog", "wind", "heat")}
    frame = pandas.DataFrame(
        {
            "day": numpy.datetime64("2025-01-01") + day,
            "carrier": chance.choice(list("abcdefgh"), rows),
            "origin": chance.choice(list("xyz"), rows),
            **{name: level + chance.normal(0, 0.03, rows) for name, level in weather.items()},
        }
    )
    frame["delay"] = 40 * frame.fog**3 + 20 * frame.wind**2 + chance.normal(0, 10, rows)
    return frame


def test_the_weather_neither_hides_a_segment_nor_is_one(db, monkeypatch):
    monkeypatch.setattr(segments, "_AFFORDABLE_PAIRS", 0)
    monkeypatch.setattr(segments, "_BEAM", 5)
    frame = flights()
    frame.loc[is_recent(frame) & (frame.carrier == "c") & (frame.origin == "x"), "delay"] += 40
    found = changes(db, frame, "avg(delay)").records()
    assert [part["text"] for part in found] == ["carrier = c AND origin = x", "everything else"]


def test_only_a_whole_search_gives_the_all_clear(db, monkeypatch):
    frame = sales(rows=2000)
    whole = " ".join(printed(changes(db, frame, "sum(amount)")).split())
    assert "up to two conditions on region, device, plan, age" in whole
    assert "spread evenly" in whole
    monkeypatch.setattr(segments, "_AFFORDABLE_PAIRS", 0)
    cut = printed(changes(db, frame, "sum(amount)"))
    assert "cut short" in cut
    assert "spread evenly" not in cut
    assert "No segment was searched for" in printed(changes(db, frame[["day"]], "count"))


def test_a_search_that_stops_at_its_most_segments_says_so(db, monkeypatch):
    monkeypatch.setattr("sqlsq.mining.changes.MOST_SEGMENTS", 1)
    frame = sales(rows=3000).drop(columns=["age", "plan", "device"])
    frame["amount"] = (
        100
        + frame.index % 10
        + is_recent(frame) * (80 * (frame.region == "north") - 50 * (frame.region == "east"))
    )
    run = changes(db, frame, "avg(amount)")
    assert len(run.records()) == 2
    assert "there are more" in run.notes[-1]


@pytest.mark.parametrize(
    ("metric", "rows", "recently", "value", "words"),
    [
        ("sum", 1, True, 1_234_567, "One recent row"),
        ("avg", 1, False, 1_234_567, "One earlier row"),
        ("sum", 3, True, -50_000, "3 recent rows"),
    ],
)
def test_a_few_huge_rows_are_named_as_the_cause(db, metric, rows, recently, value, words):
    frame = sales(rows=2000)
    huge = frame.index[is_recent(frame) == recently][:rows]
    frame.loc[huge, "amount"] = value
    run = changes(db, frame, f"{metric}(amount)")
    others = frame.drop(huge)
    before, after = others.amount[~is_recent(others)], others.amount[is_recent(others)]
    change = (
        after.sum() / 7 - before.sum() / 28 if metric == "sum" else after.mean() - before.mean()
    )
    assert run.to_dict()["outliers"]["without"]["contribution"] == pytest.approx(change)
    assert words in printed(run)
    assert "spread evenly" not in printed(run)
    assert "234,567" not in db.report(run.name).html


def test_no_row_is_blamed_for_chance_or_for_a_much_greater_change(db):
    frame = sales(rows=2000)
    [recent] = frame.index[is_recent(frame)][:1]
    # By chance the mean moves so little that any large value makes much of that.
    frame.loc[is_recent(frame), "amount"] *= (
        frame.amount[~is_recent(frame)].mean() / frame.amount[is_recent(frame)].mean()
    )
    assert changes(db, frame, "avg(amount)").to_dict()["outliers"] is None
    frame.loc[is_recent(frame), "amount"] *= 0.1
    frame.loc[recent, "amount"] = 5000
    assert changes(db, frame, "avg(amount)").to_dict()["outliers"] is None
