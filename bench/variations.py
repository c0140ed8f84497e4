"""What the seven workloads leave out: other inputs, other joins and other aggregates."""

from dataclasses import replace

from workloads import CORE, Workload


def _on_other_bids(name: str, about: str, table: str) -> Workload:
    load = CORE[name]
    return replace(
        load,
        about=about,
        tables=(table, *load.tables[1:]),
        braid=load.braid.replace("FROM bids", f"FROM {table}"),
        duckdb=load.duckdb.replace("FROM bids", f"FROM {table}"),
        flink="",
    )


def _workload(about: str, tables: str, result: str, braid: str, duckdb: str = "") -> Workload:
    return Workload(about, tuple(tables.split()), braid, duckdb or braid, "", result)


_INPUTS = {
    "jsonl": _on_other_bids("filter", "`filter` over JSON Lines", "json_bids"),
    "quoted": _workload(
        "a filter over quoted fields with commas, quotes and line breaks",
        "quoted_bids",
        "ts BIGINT, price DOUBLE, note STRING",
        "SELECT ts, price, note FROM quoted_bids WHERE MOD(auction, 123) = 0",
    ),
    "wide": _workload(
        "a filter that uses 4 of 100 columns",
        "gauges",
        "ts BIGINT, g7 DOUBLE, g98 DOUBLE",
        "SELECT ts, g7, g98 FROM gauges WHERE g50 > 900",
    ),
    "inferred": replace(
        CORE["interval"], about="`interval` with no columns declared", flink="", declared=False
    ),
    "late": _on_other_bids("interval", "`interval` with bids up to a second late", "late_bids"),
}

_JOINS = {
    "skewed": _workload(
        "a 20-second interval join; one key has half the rows",
        "views edits",
        "ts BIGINT, page BIGINT, visitor BIGINT, editor BIGINT",
        "SELECT v.ts, v.page, v.visitor, e.editor FROM views v JOIN edits e"
        " ON v.page = e.page AND v.ts BETWEEN e.ts - 20000 AND e.ts",
        # Without the bucket key, DuckDB compares all the rows of a page with each other.
        "SELECT v.ts, v.page, v.visitor, e.editor FROM views v JOIN"
        " (SELECT *, unnest([ts // 20000 - 1, ts // 20000]) AS k FROM edits) e"
        " ON v.page = e.page AND v.ts // 20000 = e.k WHERE v.ts BETWEEN e.ts - 20000 AND e.ts",
    ),
    "element": _workload(
        "an element join with 100,000 groups",
        "alarms readings",
        "device BIGINT, code BIGINT, celsius DOUBLE",
        "latest = JOIN({predicate = 'alarms.device = readings.device', elementsizeport0 = 0,"
        " elementsizeport1 = 1, group_by_port_1 = ['device']}, alarms, readings)\n"
        "out = PROJECT({attributes = ['alarms.device', 'code', 'celsius']}, latest)",
        "SET asof_loop_join_threshold = 0; SELECT a.device, code, celsius"
        " FROM alarms a ASOF JOIN readings r ON a.device = r.device AND a.ts >= r.ts",
    ),
    "outer": _workload(
        "a left outer interval join",
        "auctions bids",
        "id BIGINT, item STRING, price DOUBLE",
        "SELECT a.id, a.item, b.price FROM auctions a LEFT JOIN bids b"
        " ON b.auction = a.id AND b.ts BETWEEN a.ts AND a.ts + 10000 AND b.price > 9000",
    ),
    "in-memory": replace(
        CORE["interval"],
        about="the join of `interval` alone, through the C++ API",
        flink="",
        in_memory=True,
    ),
}

_AGGREGATES = {
    "count-window": _workload(
        "an aggregate over the last 10 rows of 5,000 symbols",
        "trades",
        "symbol STRING, volume BIGINT, mean DOUBLE",
        "SELECT symbol, SUM(qty) AS volume, AVG(price) AS mean"
        " FROM trades [PARTITION BY symbol ROWS 10] GROUP BY symbol",
        "SELECT symbol, SUM(qty) OVER w AS volume, AVG(price) OVER w AS mean FROM trades"
        " WINDOW w AS (PARTITION BY symbol ORDER BY ts ROWS 9 PRECEDING)",
    ),
    "sliding": _workload(
        "an aggregate over the last 4 minutes of 5,000 symbols",
        "trades",
        "symbol STRING, volume BIGINT, high DOUBLE",
        # A result comes when a trade enters the window and when it leaves. An odd length keeps
        # those instants apart, which saves DuckDB a DISTINCT.
        "SELECT symbol, SUM(qty) AS volume, MAX(price) AS high"
        " FROM trades [RANGE 240001] GROUP BY symbol",
        "SELECT symbol, SUM(qty * enters) OVER w AS volume,"
        " MAX(CASE enters WHEN 1 THEN price END) OVER w AS high FROM (SELECT *,"
        " unnest([ts, ts + 240001]) AS t, unnest([1, 0]) AS enters FROM trades)"
        " WINDOW w AS (PARTITION BY symbol ORDER BY t RANGE 240000 PRECEDING) QUALIFY volume > 0",
    ),
    "hop": _workload(
        "a one-minute aggregate every second",
        "bids",
        "window_end BIGINT, channel STRING, n BIGINT, mean DOUBLE",
        "SELECT window_end, channel, COUNT(*) AS n, AVG(price) AS mean"
        " FROM HOP(TABLE bids, INTERVAL 1 SECOND, INTERVAL 1 MINUTE) GROUP BY window_end, channel",
        # DuckDB sums each second first, and repeats only those sums.
        "SELECT (pane + k) * 1000 AS window_end, channel, SUM(n) AS n, SUM(total) / SUM(n) AS mean"
        " FROM (SELECT ts // 1000 AS pane, channel, COUNT(*) AS n, SUM(price) AS total FROM bids"
        " GROUP BY ALL), range(1, 61) r(k) GROUP BY ALL",
    ),
    "session": _workload(
        "sessions of 5,000 symbols",
        "trades",
        "symbol STRING, window_start BIGINT, volume BIGINT",
        "SELECT symbol, window_start, SUM(qty) AS volume"
        " FROM SESSION(TABLE trades PARTITION BY symbol, INTERVAL 40 SECOND)"
        " GROUP BY symbol, window_start, window_end",
        "SELECT symbol, window_start, SUM(qty) AS volume FROM (SELECT symbol, qty,"
        " MAX(CASE WHEN ts - before < 40000 THEN NULL ELSE ts END)"
        " OVER (PARTITION BY symbol ORDER BY ts ROWS UNBOUNDED PRECEDING) AS window_start FROM"
        " (SELECT *, lag(ts) OVER (PARTITION BY symbol ORDER BY ts) AS before FROM trades))"
        " GROUP BY ALL",
    ),
    "distinct": _workload(
        "the 400,000 distinct pairs among the rows",
        "bids",
        "bucket BIGINT, channel STRING",
        "SELECT DISTINCT MOD(bidder, 100000) AS bucket, channel FROM bids",
    ),
    "count-distinct": _workload(
        "a tumbling COUNT(DISTINCT)",
        "bids",
        "window_start BIGINT, channel STRING, bidders BIGINT",
        "SELECT window_start, channel, COUNT(DISTINCT bidder) AS bidders"
        " FROM TUMBLE(TABLE bids, INTERVAL 10 SECOND) GROUP BY window_start, channel",
        "SELECT ts // 10000 * 10000 AS window_start, channel, COUNT(DISTINCT bidder) AS bidders"
        " FROM bids GROUP BY ALL",
    ),
}

VARIATIONS = _INPUTS | _JOINS | _AGGREGATES
WORKLOADS = CORE | VARIATIONS
