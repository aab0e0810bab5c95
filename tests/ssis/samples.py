"""Imports a folder of real SSIS packages, runs those that can be run, and checks them against Python's own results.

Usage: samples.py PENSTOCK SAMPLES. The tables are SQLite's, with the columns that the packages expect.
"""

import csv
import json
import re
import shutil
import sqlite3
import struct
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import closing
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree

PENSTOCK, SAMPLES = sys.argv[1], Path(sys.argv[2])
SCHEMAS = ["dbo", "staging", "dwh", "Person", "Purchasing", "Sales", "HumanResources"]
TUTORIAL = r"C:\Program Files\Microsoft SQL Server\100\Samples\Integration Services\Tutorial"
PATHS = {
    r"C:\Business\Lectures\Materials\Lecture Materials\Database Development and Reporting"
    r"\SSIS Training\SSIS Training": "pollyn",
    r"\\DBHOST\shared\CrimeStat.ETL.WorkFolder\DEV": "crimestat/CrimeStat.Sources",
    TUTORIAL + r"\Creating a Simple ETL Package": "microsoft/tutorial",
    r"C:\Users\user\Downloads\Creating a Simple ETL Package": "microsoft/tutorial",
    r"C:\SSIS2016Cookbook\Chapter06": "cookbook/ch06-lookups",
}
# From T-SQL to SQLite's, as far as these packages need it.
REWRITES = [
    (r"TRUNCATE TABLE\s+|DELETE (?=\[)", "DELETE FROM "),
    (r"(?s)IF NOT EXISTS.*?ON\s+INSERT(.*?)SET IDENTITY_INSERT.*", r"INSERT OR IGNORE\1"),
    (r"TRY_CAST\(\[Year\].*?AS DATE\)", "date([Year] || '-01-01')"),
    (r"TRY_CAST\((\[Count\]) AS INT\)", r"CASE WHEN trim(\1) GLOB '*[^0-9]*' THEN NULL ELSE CAST(\1 AS INT) END"),
    (r"\[CrimeStat_DEV\]\.", ""),
    (r" \+ ", " || "),
    (r"\bN'", "'"),
]


class Site:
    """A copy of the samples, with a database and a mapping file that leads the packages to them."""

    def __init__(self, root, is_direct):
        self.root, self.is_direct, self.ran = root, is_direct, 0
        shutil.copytree(SAMPLES, root, copy_function=shutil.copyfile)
        for folder in [root, *root.rglob("*/")]:
            folder.chmod(0o755)
        for name in ["pollyn/Destination", "pollyn/Archive", "microsoft/tutorial/Completed Packages"]:
            (root / name).mkdir()
        attach = {schema: f"{schema}.db" for schema in SCHEMAS}
        database = {"use": "sqlite", "with": {"path": "main.db", "attach": attach}}
        mapping = {"penstock_mapping": 1, "paths": PATHS, "connections": {"*": database}, "sql": {}}
        for note in self.imported(mapping):
            text = note["sql"]
            for pattern, replacement in REWRITES:
                text = re.sub(pattern, replacement, text)
            mapping["sql"][note["id"]] = text
        self.imported(mapping)

    def imported(self, mapping):
        (self.root / "mapping.yaml").write_text(json.dumps(mapping))
        report = json.loads(self.penstock("import", ".", "--out", "out", "--mapping", "mapping.yaml", "--json").stdout)
        return [note for package in report["packages"] for note in package["review"] if note["kind"] == "T-SQL"]

    def penstock(self, *arguments, status=0):
        ran = subprocess.run([PENSTOCK, *arguments], cwd=self.root, capture_output=True, text=True, check=False)
        assert ran.returncode == status, (arguments, ran.stderr)
        return ran

    def run(self, name, *more, status=0):
        package = [f"{name}.dtsx", "--mapping", "mapping.yaml"] if self.is_direct else [f"out/{name}.yaml"]
        self.ran += 1
        return self.penstock("run", *package, *more, status=status).stderr

    def sql(self, statement, rows=None):
        with closing(sqlite3.connect(self.root / "main.db")) as database, database:
            for schema in SCHEMAS:
                database.execute("attach ? as ?", (str(self.root / f"{schema}.db"), schema))
            return (database.execute(statement) if rows is None else database.executemany(statement, rows)).fetchall()

    def table(self, name, columns, rows=()):
        self.sql(f"drop table if exists {name}")
        self.sql(f"create table {name} ({columns})")
        for first in rows[:1]:
            self.sql(f"insert into {name} values ({', '.join('?' * len(first))})", rows)

    def tables_of(self, package):
        """Makes the tables that a package's destinations describe."""
        for component in ElementTree.parse(self.root / f"{package}.dtsx").iter("component"):
            name = component.findtext("properties/property[@name='OpenRowset']")
            columns = component.findall("inputs/input/externalMetadataColumns/*")
            if name and columns:
                self.table(name, ", ".join(f"[{own.get('name')}] {declared(own)}" for own in columns))

    def rows(self, table, columns="*"):
        return self.sql(f"select {columns} from {table} order by rowid")

    def lines(self, path, encoding="cp1252"):
        return (self.root / path).read_text(encoding).splitlines()

    def records(self, path):
        return list(csv.reader(self.lines(f"crimestat/CrimeStat.Sources/CrimeStat.Source.{path}", "utf-8-sig")))[1:]


def declared(column):
    kinds = {"i": "bigint", "r": "real", "n": "numeric", "c": "numeric", "b": "boolean", "d": "timestamp"}
    return kinds.get(column.get("dataType")[0], "text")


def same(found, expected):
    assert expected, "nothing is expected"
    assert found == expected, next(
        ((a, b) for a, b in zip(found, expected, strict=False) if a != b), (len(found), len(expected))
    )


def same_rows(found, expected):
    same(sorted(found, key=repr), sorted(expected, key=repr))


def pollyn_loads(site):
    site.run("pollyn/Breakpoint", "--report", "report.json")
    assert json.loads((site.root / "report.json").read_text())["variables"]["CounterInt"] == "11"

    site.tables_of("pollyn/My First SSIS Data Load")
    site.run("pollyn/My First SSIS Data Load")
    airlines = site.lines("pollyn/Data/airlines.csv")
    same(site.rows("dbo.airlines"), [tuple(line.split(",", 1)) for line in airlines[1:]])
    site.run("pollyn/Execute SQL Task")
    assert site.rows("dbo.airlines") == []
    site.run("pollyn/File System Task")
    same(site.lines("pollyn/Destination/airlines.csv"), airlines)
    assert not (site.root / "pollyn/Data/airlines.csv").exists()

    site.table("dbo.Product", "Name, ProductNumber, Color, SafetyStockLevel, ListPrice text, Operator")
    site.run("pollyn/Derived_Column_Transformation")
    products = [line.split(",", 24) for line in site.lines("pollyn/Data/Products.txt")[1:]]
    products.sort(key=lambda row: row[1], reverse=True)
    expected = [(row[1], row[2], row[5], row[6], f"{Decimal(row[9]):.4f}", "Somebody") for row in products]
    same(site.rows("dbo.Product"), expected)

    sources = sorted(path.name for path in (site.root / "pollyn/Sources").iterdir())
    people = [tuple(line.split(",", 6)) for name in sources for line in site.lines(f"pollyn/Sources/{name}")[1:]]
    site.table("dbo.ContainerTable", site.lines(f"pollyn/Sources/{sources[0]}")[0].replace(",", " text, ") + " text")
    site.run("pollyn/ForEachLoopCont")
    same(site.rows("dbo.ContainerTable"), people)
    same(sorted(path.name for path in (site.root / "pollyn/Archive").iterdir()), sources)


def pollyn_exports(site):
    """The two files in `tables` are what SSIS itself wrote, so they are compared byte for byte."""

    def wrote(name, lines):
        (path,) = (site.root / "pollyn/Destination").glob(name)
        same(path.read_bytes().split(b"\r\n"), [line.encode("cp1252") for line in [*lines, ""]])

    head, *sales = site.lines("pollyn/tables/Sales.SalesOrderDetail.csv")
    site.table(
        "Sales.SalesOrderDetail", head.replace(",", " numeric, ") + " numeric", [row.split(",") for row in sales]
    )
    site.run("pollyn/Multi_Transformation")
    for number in "123":
        wrote(f"Muticast {number}.txt", [head, *sales])
    site.run("pollyn/Conditional_Split_Transformation")
    wrote("First Desc.txt", [head, *(row for row in sales if Decimal(row.split(",")[4]) < 1000)])
    wrote("Second Desc.txt", [head, *(row for row in sales if Decimal(row.split(",")[4]) >= 1000)])

    joined = site.lines("pollyn/tables/Employee-joined-Person.csv")
    head, *rows = [line.split(",") for line in joined]
    site.table("HumanResources.Employee", ", ".join(head[:7]), [row[:7] for row in reversed(rows)])
    site.table("Person.Person", "BusinessEntityID, FirstName, LastName", [row[7:] for row in rows])
    site.run("pollyn/Merge_Join")
    wrote("Merge_Join_Data.txt", joined)
    site.run("pollyn/Merge_Transformation")
    merged = [line for row in rows for line in (",".join(row[:7]), row[7] + ",,,,,,")]
    wrote("Merge_Data.txt", [",".join(head[:7]), *merged])
    site.run("pollyn/Making Conn Dynamic")
    wrote("Dynamic_Data_[01][0-9][0-3][0-9].txt", [",".join(row[:7]) for row in [head, *reversed(rows)]])


def crimestat_staging(site):
    steps = ["Load_Countries", "Load_UNCrime", "Load_WorldBank", "Transform_Country", "Transform_UNCrime"]
    for step in [*steps, "Transform_WorldBank"]:
        site.tables_of(f"crimestat/Staging_{step}")
        site.run(f"crimestat/Staging_{step}")
    countries = site.records("Countries/ISOcountries.csv")
    for table in ["Country_untyped", "Country_typed"]:
        found = site.rows(f"staging.{table}", "name, [alpha-3], region, [sub-region], [intermediate-region-code]")
        same(found, [(row[0], row[2], row[5], row[6], row[10]) for row in countries])

    # The loop's variable has an expression, which in SSIS overrides it: each of the six passes reads this file.
    crimes = site.records("UNCrime/ConvertedToCSV/burglary.csv") * 6
    same(site.rows("staging.UNCrime_untyped", "Region, SubRegion, Country, Count, Rate, Year"), [*map(tuple, crimes)])
    found = site.rows("staging.UNCrime_typed", "Country, cast(Count as text), cast(Year as text)")
    same(found, [(row[2], row[3], row[5]) for row in crimes])

    people = site.records("WorldBank/WorldBankPopulation.csv")
    for table, typed in [("untyped", str), ("typed", lambda text: int(text) if text else None)]:
        found = site.rows(f"staging.WorldBankPopulation_{table}", "[Country Name], [Indicator Name], [1960], [2018]")
        same(found, [(row[0], row[2], typed(row[4]), typed(row[62])) for row in people])
    long = []
    for row in people:
        # Unpivot leaves NULLs out, but for one row where all are NULL.
        long += [(row[1], 1960 + year, int(n)) for year, n in enumerate(row[4:63]) if n] or [(row[1], None, None)]
    same(site.rows("staging.WorldBankPopulation_unpivoted", "CountryCode, 0 + Year, IndicatorValue"), long)

    site.sql("create table staging.WorldBankPopulation_uptyped as select * from staging.WorldBankPopulation_untyped")
    site.run("crimestat/MSBILecture14", "--report", "report.json")
    paths = json.loads((site.root / "report.json").read_text())["tasks"]["Data Flow Task"]["paths"]
    rejected = next(path["rows"] for path in paths if path["from"] == "Data Conversion.error")
    assert rejected == sum(row[61] == "" for row in people) > 0
    return countries, crimes, long


def crimestat(site):
    countries, crimes, people = crimestat_staging(site)
    site.table("dwh.DimCountry", "DimCountryKey integer primary key, Region, SubRegion, Country, CountryISOCode")
    site.table("dwh.DimCrimeType", "DimCrimeTypeKey integer primary key, CrimeTypeName")
    site.table(
        "dwh.DimDate", "DateKey int, FullDate date", [(y * 10000 + 101, f"{y}-01-01") for y in range(1990, 2011)]
    )
    # A second load finds nothing new.
    for package in ["DimCountry", "DimCrimeType"] * 2:
        site.run(f"crimestat/dwh_Load_{package}")
    countries.sort(key=lambda row: row[2])
    keyed = [(key, row[0], row[2]) for key, row in enumerate(countries, 1)]
    same(site.rows("dwh.DimCountry", "DimCountryKey, Country, CountryISOCode"), [(-1, "Unknown", "Unknown"), *keyed])
    same(site.rows("dwh.DimCrimeType"), [(-1, "Unknown"), (1, "burglary")])

    def day(year):
        return year * 10000 + 101 if 1990 <= year <= 2010 else -1

    for package in ["FactCrime", "FactPopulation"]:
        site.tables_of(f"crimestat/dwh_Load_{package}")
        site.run(f"crimestat/dwh_Load_{package}")
    by_name, by_code = {name.upper(): key for key, name, _ in keyed}, {code: key for key, _, code in keyed}
    facts = [(day(int(row[5])), 1, by_name.get(row[2].upper(), -1), int(row[3])) for row in crimes if row[3].isdigit()]
    same(site.rows("dwh.FactCrime", "DimDateKey, DimCrimeTypeKey, DimCountryKey, NumOfCrime"), facts)
    facts = [(day(year), by_code[code], count) for code, year, count in people if code in by_code]
    same(site.rows("dwh.FactPopulation", "DimDateKey, DimCountryKey, Population"), facts)
    assert ("OnPostExecute",) in site.rows("sysssislog", "event")


def tutorial(site):
    def single(text):
        return struct.unpack("f", struct.pack("f", float(text or 0)))[0]

    def rates(pattern):
        paths = sorted((site.root / "microsoft/tutorial/Sample Data").glob(pattern))
        rows = [line.split("\t") for path in paths for line in site.lines(path)]
        return [(code, datetime.strptime(day.split()[0], "%m/%d/%Y"), single(a), single(b)) for a, code, day, b in rows]

    def key(day):
        return int(f"{day:%Y%m%d}")

    def loaded(table, keys):
        rows = site.rows(table, f"{keys}, AverageRate, EndOfDayRate")
        site.sql(f"delete from {table}")
        return [(*row[:-2], single(row[-2]), single(row[-1])) for row in rows]

    every = rates("*.txt")
    currencies = {code: number for number, code in enumerate(sorted({row[0] for row in every}))}
    days = sorted({row[1] for row in every})
    site.table("dbo.DimCurrency", "CurrencyAlternateKey text, CurrencyKey int", list(currencies.items()))
    site.table("dbo.DimTime", "TimeKey int, FullDateAlternateKey timestamp", [(key(day), str(day)) for day in days])
    site.table("dbo.DimDate", "DateKey int, FullDateAlternateKey date", [(key(day), f"{day:%F}") for day in days])
    site.tables_of("microsoft/tutorial/Lesson 1")
    # As published, the first file ends in rows that have only a date, and the lookup's query leaves out their currency.
    assert "line 1098" in site.run("microsoft/tutorial/Lesson 1", status=1)
    first = site.root / "microsoft/tutorial/Sample Data/SampleCurrencyData.txt"
    first.write_bytes(b"".join(first.read_bytes().splitlines(keepends=True)[:1097]))
    for lesson, pattern in enumerate(["SampleCurrencyData.txt", *["Currency_*.txt"] * 3], 1):
        site.run(f"microsoft/tutorial/Lesson {lesson}")
        expected = [(currencies[code], key(day), a, b) for code, day, a, b in rates(pattern)]
        same(loaded("dbo.FactCurrencyRate", "CurrencyKey, TimeKey"), expected)
    entries = csv.DictReader(site.lines("microsoft/tutorial/Completed Packages/TutorialLog.Log"))
    log = Counter(entry["event"] for entry in entries)
    assert log["PipelineExecutionPlan"] == 14 and not log["OnPreExecute"], log

    site.tables_of("ofuen/Lesson 1")
    site.run("ofuen/Lesson 1")
    same(loaded("dbo.NewFactCurrencyRate", "DateKey"), [(key(day), a, b) for _, day, a, b in rates("Sample*.txt")])
    shutil.copy(site.root / "microsoft/tutorial/Currency_BAD.txt", site.root / "microsoft/tutorial/Sample Data")
    assert "lookup.no_match" in site.run("microsoft/tutorial/Lesson 2", status=1)


def cookbook(site):
    def clients(name):
        return site.lines(f"cookbook/ch06-lookups/Files/{name}.csv", "utf-16")[1:]

    parts = {part: clients(f"Clients_{part}") for part in ["A-H", "H-R", "R-Z"]}
    names = sorted({*clients("Clients"), *(name for part in parts.values() for name in part)})
    people = {name: key for key, name in enumerate(names) if name.count(", ") == 1 and key % 3}
    vendors = {name: key for key, name in enumerate(names) if name not in people and key % 2}
    rows = [(key, *name.split(", "), None) for name, key in people.items()]
    site.table("Person.Person", "BusinessEntityID, LastName, FirstName, MiddleName", rows)
    site.table("Purchasing.Vendor", "Name, BusinessEntityID", list(vendors.items()))
    site.tables_of("cookbook/ch06-lookups/CascadingLookup")

    def resolved(name, first="", last="~"):
        if name in people and first <= name <= last:
            return name, people[name], 1
        return (name, vendors[name], 0) if name in vendors else (name, None, None)

    def check(package, expected, *more):
        site.run(f"cookbook/ch06-lookups/{package}", *more)
        same_rows(site.rows("dbo.ResolvedClient", "ClientName, BusinessEntityID, IsPerson"), expected)

    check("CascadingLookup", [resolved(name) for name in clients("Clients")])
    check("LookupCache", [resolved(name) for part in parts.values() for name in part])
    # It takes the first `_` and `-` in a path for those of its file's name, so it is given a path that has no other.
    folder = "cookbook/ch06-lookups" if site.is_direct else "out/cookbook/ch06-lookups"
    (site.root / folder / "in").symlink_to(site.root / "cookbook/ch06-lookups/Files")
    expected = [resolved(name, part[0], part[2] + "Z" * 255) for part in parts for name in parts[part]]
    check("LookupExpression", expected, "--set", "tasks.Foreach File.foreach.with.folder=in")


def import_all(out):
    report = subprocess.run([PENSTOCK, "import", SAMPLES, "--out", out, "--json"], capture_output=True, check=True)
    packages = json.loads(report.stdout)["packages"]
    assert len(packages) == len(list(SAMPLES.rglob("*.dtsx")))
    for package in packages:
        command = [PENSTOCK, "validate", "--offline", out / package["output"]]
        validated = subprocess.run(command, capture_output=True, check=False)
        assert validated.returncode == (0 if package["complete"] else 5), (package, validated.stderr)
    complete = sum(package["complete"] for package in packages)
    print(f"{complete} of {len(packages)} import completely and are valid")
    assert complete >= 0.9 * len(packages)


def main():
    with tempfile.TemporaryDirectory() as folder:
        import_all(Path(folder, "plain"))
        for route, is_direct in [("imported", False), ("direct", True)]:
            site = Site(Path(folder, route), is_direct)
            for check in [pollyn_loads, pollyn_exports, crimestat, tutorial, cookbook]:
                check(site)
            print(f"{route}: {site.ran} runs agree")


if __name__ == "__main__":
    main()
