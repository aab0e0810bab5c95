"""The benchmark's data, each workload in DuckDB and Polars, and a digest that compares results."""

import datetime
import json
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

MONEY = "decimal(15,2)"
LINEITEM = {
    "l_orderkey": "bigint",
    "l_partkey": "bigint",
    "l_suppkey": "bigint",
    "l_linenumber": "int",
    "l_quantity": MONEY,
    "l_extendedprice": MONEY,
    "l_discount": MONEY,
    "l_tax": MONEY,
    "l_returnflag": "text",
    "l_linestatus": "text",
    "l_shipdate": "date",
    "l_commitdate": "date",
    "l_receiptdate": "date",
    "l_shipinstruct": "text",
    "l_shipmode": "text",
    "l_comment": "text",
}
ORDERS = {"o_custkey": "bigint", "o_orderdate": "date", "o_orderpriority": "text"}
RESULT_COLUMNS = {
    "load": {**LINEITEM, "revenue": "decimal(18,4)", "ship_year": "int", "p_brand": "text", "p_size": "int"},
    "aggregate": {"l_partkey": "bigint", "quantity": "decimal(18,2)", "price": "decimal(18,2)", "n": "bigint"},
    "join": {**LINEITEM, **ORDERS},
}
SORT_MEMORY = "256MB"
CUSTOMER_ROWS = 4731904
CUSTOMERS = """
    select i as CustomerKey, date '1940-01-01' + (hash(i) % 21915)::int as BirthDate,
           (10000 + 10000 * (hash(i, 1) % 10))::int as YearlyIncome, {padding}
    from range({rows}) t(i)
""".format(
    rows=CUSTOMER_ROWS,
    padding=", ".join(f"md5((i + {n})::text) || md5((i - {n})::text) as Attribute{n}" for n in range(6)),
)


def generate(data: Path) -> None:
    import duckdb
    import pyarrow

    if all((data / name).exists() for name in ["ready", "orders.csv"]):
        return
    tpchgen = Path(sys.executable).with_name("tpchgen-cli")
    subprocess.run([tpchgen, "csv", "-s", "1", "--tables=lineitem,orders,part", f"--output-dir={data}"], check=True)
    batches = duckdb.sql(CUSTOMERS).to_arrow_reader(65536)
    with pyarrow.ipc.new_file(data / "customers.arrow", batches.schema) as file:
        for batch in batches:
            file.write_batch(batch)
    (data / "ready").touch()


def write_counts(rows: Iterable[tuple[Any, ...]], out: Path) -> None:
    counts = {f"{'low' if low else 'high'}_{month}": str(n) for low, month, n in rows}
    out.write_text(json.dumps({"variables": counts}))


def with_duckdb(workload: str, data: Path, out: Path) -> float:
    import duckdb
    import pyarrow

    db = duckdb.connect(config={"temp_directory": str(data / "spill")})
    if workload == "sort":
        db.sql(f"set memory_limit = '{SORT_MEMORY}'")
    db.sql("set enable_progress_bar = false")
    start = time.perf_counter()
    if workload.startswith("split"):
        db.register("customers", pyarrow.ipc.open_file(pyarrow.memory_map(str(data / "customers.arrow"))).read_all())
        query = "select YearlyIncome <= 50000, month(BirthDate), count(*) from customers group by all"
        write_counts(db.sql(query).fetchall(), out)
        return time.perf_counter() - start
    items = f"read_csv('{data}/lineitem.csv', header = true, auto_detect = false, columns = {LINEITEM})"
    query = {
        "load": f"""select l.*, l_extendedprice * (1 - l_discount) as revenue, year(l_shipdate) as ship_year,
                    p_brand, p_size from {items} l left join '{data}/part.csv' on l_partkey = p_partkey
                    where l_shipdate <= date '1998-09-02'""",
        "parquet": f"from {items}",
        "aggregate": f"""select l_partkey, sum(l_quantity) as quantity, sum(l_extendedprice) as price,
                         count(*) as n from {items} group by all""",
        "sort": f"from {items} order by l_shipdate, l_orderkey, l_linenumber",
        "join": f"select l.*, {', '.join(ORDERS)} from {items} l join '{data}/orders.csv' on l_orderkey = o_orderkey",
    }[workload]
    db.sql(f"copy ({query}) to '{out}' (format {'parquet, compression snappy' if workload == 'parquet' else 'csv'})")
    return time.perf_counter() - start


def with_polars(workload: str, data: Path, out: Path) -> float:
    import polars as pl

    types: dict[str, Any] = {
        "bigint": pl.Int64,
        "int": pl.Int32,
        MONEY: pl.Decimal(15, 2),
        "text": pl.String,
        "date": pl.Date,
    }
    start = time.perf_counter()
    items = pl.scan_csv(data / "lineitem.csv", schema={name: types[kind] for name, kind in LINEITEM.items()})
    if workload.startswith("split"):
        keys = pl.col("YearlyIncome") <= 50000, pl.col("BirthDate").dt.month()
        write_counts(pl.scan_ipc(data / "customers.arrow").group_by(*keys).len().collect().rows(), out)
    elif workload == "parquet":
        items.sink_parquet(out, compression="snappy")
    elif workload == "aggregate":
        totals = {"quantity": pl.sum("l_quantity"), "price": pl.sum("l_extendedprice"), "n": pl.len()}
        items.group_by("l_partkey").agg(**totals).sink_csv(out)
    elif workload == "join":
        orders = pl.scan_csv(data / "orders.csv", schema_overrides={"o_orderdate": pl.Date})
        items.join(orders.select("o_orderkey", *ORDERS), left_on="l_orderkey", right_on="o_orderkey").sink_csv(out)
    else:
        parts = pl.scan_csv(data / "part.csv").select("p_partkey", "p_brand", "p_size")
        revenue = pl.col("l_extendedprice").cast(pl.Decimal(18, 4)) * (1 - pl.col("l_discount"))
        shipped = items.filter(pl.col("l_shipdate") <= datetime.date(1998, 9, 2))
        derived = shipped.with_columns(revenue=revenue, ship_year=pl.col("l_shipdate").dt.year())
        derived.join(parts, how="left", left_on="l_partkey", right_on="p_partkey").sink_csv(out)
    return time.perf_counter() - start


def digest(workload: str, out: Path) -> object:
    """Every value of the result, hashed; for the sort, with its position."""
    import duckdb

    if workload.startswith("split"):
        return json.loads(out.read_text())["variables"]
    columns = RESULT_COLUMNS.get(workload, LINEITEM)
    rows = f"read_csv('{out}', header = true, auto_detect = false, columns = {columns})"
    rows = f"read_parquet('{out}')" if workload == "parquet" else rows
    rows = f"(select *, {'row_number() over ()' if workload == 'sort' else 0} as place from {rows})"
    values = ", ".join(f"{name}::{kind}" for name, kind in columns.items())
    duckdb.sql("set enable_progress_bar = false")
    return duckdb.sql(f"select count(*), sum(hash(place, {values})) from {rows}").fetchall()


if __name__ == "__main__":
    action, workload, data, out = sys.argv[1], sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4])
    if action == "generate":
        generate(data)
    elif action == "digest":
        print(json.dumps(digest(workload, out)))
    else:
        print({"duckdb": with_duckdb, "polars": with_polars}[action](workload, data, out))
