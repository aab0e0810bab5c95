"""Writes the files that tests read, and prints those that they write, with other programs' libraries."""

import datetime
import decimal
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


def show(path):
    if path.endswith(".parquet"):
        table = pyarrow.parquet.read_table(path)
        print([(str(column.type), str(column[0].as_py())) for column in table.columns])
    else:
        print([(cell.data_type, str(cell.value)) for cell in openpyxl.load_workbook(path).active[2]])


{"parquet": parquet, "excel": excel, "show": show}[sys.argv[1]](*sys.argv[2:])
