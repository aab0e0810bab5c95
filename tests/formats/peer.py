"""Writes the files that tests read, and prints those that they write, with other programs' libraries."""

import datetime
import decimal
import random
import sys
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import xlwt


def parquet():
    rows = 300_000
    table = pyarrow.table(
        {
            "id": range(rows),
            "nested": [{"a": [n]} for n in range(rows)],
            "city": pyarrow.array([["York", None, "Hull"][n % 3] for n in range(rows)]).dictionary_encode(),
        }
    )
    for codec in ["snappy", "zstd", "brotli", "gzip", "lz4"]:
        pyarrow.parquet.write_table(table, f"{codec}.parquet", compression=codec, write_page_checksum=True)
    end = pyarrow.table({"at": [datetime.datetime(9999, 12, 31)], "price": [decimal.Decimal("-1.50")]})
    pyarrow.parquet.write_table(end, "spark.parquet", use_deprecated_int96_timestamps=True, store_schema=False)


def varied():
    """Columns with few and many distinct values, and with NULLs in all proportions."""
    dice, rows, columns = random.Random(3), 40_000, {}
    kinds = {
        "int": (pyarrow.int32(), lambda n: n - 7),
        "big": (pyarrow.int64(), lambda n: -(n << 40)),
        "day": (pyarrow.date32(), lambda n: datetime.date.min + datetime.timedelta(n)),
        "short": (pyarrow.string(), lambda n: "é" * (n % 9) + str(n) * (n > 0)),
        "alike": (pyarrow.string(), lambda n: f"the same start {n:05} and the same middle and the very same end"),
    }
    for name, (kind, value) in kinds.items():
        for distinct, nulls in [(1, 0), (2, 0.5), (20, 0), (300, 0.01), (9000, 0), (99_999, 0.3), (5, 1)]:
            values = [None if dice.random() < nulls else value(dice.randrange(distinct)) for _ in range(rows)]
            columns[f"{name}_{distinct}"] = pyarrow.array(values, kind)
        columns[f"{name}_runs"] = pyarrow.array([value(row // 100) for row in range(rows)], kind)
    pyarrow.parquet.write_table(pyarrow.table(columns), "varied.parquet")


def differences(path):
    ours, theirs = (pyarrow.parquet.ParquetFile(name) for name in [path, "varied.parquet"])
    tables = ours.read(), theirs.read()

    def facts(file, table, at):
        known = file.metadata.row_group(0).column(at).statistics
        return table.column(at).to_pylist(), known.null_count, known.has_min_max and (known.min, known.max)

    names = enumerate(tables[1].column_names)
    print([name for at, name in names if facts(ours, tables[0], at) != facts(theirs, tables[1], at)])


def excel():
    codes = [[n, datetime.date(2024, 2, n), n] for n in range(1, 10)]
    rows = [["Stock, week 9"], [], ["Code", "Day", "Left"], *codes, [], ["X7", "2024-03-01", "4"]]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("new.xlsx")
    book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
    book.save("mac.xlsx")
    old = xlwt.Workbook()
    sheet, dated = old.add_sheet("Stock"), xlwt.easyxf(num_format_str="dd/mm/yyyy")
    for down, row in enumerate(rows):
        for across, value in enumerate(row):
            sheet.write(down, across, value, dated if isinstance(value, datetime.date) else xlwt.Style.default_style)
    old.save("old.xls")
    with zipfile.ZipFile("new.xlsx") as source, zipfile.ZipFile("bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as bomb:
        for name in source.namelist():
            padding = b" " * (100 << 20) if "sheet1" in name else b""
            bomb.writestr(name, source.read(name).replace(b"<sheetData>", b"<sheetData>" + padding))


def sheets():
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in {
        "Jan": [["name", "qty"], ["a", 1], ["b", 2], ["Total", 3]],
        "Feb": [["name", "qty", "price"], ["c", 3, 30], ["d", 4, 40], ["e", 5, 50]],
        "Titled": [["Region", "North"], [], ["name", "qty", "note"], *[["a", 1]] * 9],
        "Stray": [["name", "city"], ["Ann", "Rome", "call back"], *[["Bob", "Oslo"]] * 9],
    }.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("sheets.xlsx")


def show(path):
    if path.endswith(".parquet"):
        table = pyarrow.parquet.read_table(path)
        print([(str(column.type), str(column[0].as_py())) for column in table.columns])
    else:
        print([(cell.data_type, str(cell.value)) for cell in openpyxl.load_workbook(path).active[2]])


{own.__name__: own for own in [parquet, varied, differences, excel, sheets, show]}[sys.argv[1]](*sys.argv[2:])
