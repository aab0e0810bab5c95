"""Each stock component of a data flow gives what it gives in SSIS."""

from dtsx import FOLDER, Flow, computed, connection, database, in_turn, package, variable
from folder import Case

NAMES = {"id": "i4", "name": "wstr,20"}
REDIRECT = {"errorRowDisposition": "RedirectRow", "truncationRowDisposition": "RedirectRow"}


class Files(Case):
    def copies(self, columns, text, expected, layout=None, **settings):
        flow = Flow()
        flow.write(flow.read("in.csv", columns, layout=layout, **settings), "out.csv", layout={"delimiter": "|"})
        self.check(flow.package(), {"in.csv": text}, {"out.csv": expected})

    def test_columns_go_by_position_and_the_last_takes_the_surplus(self):
        self.copies(NAMES, 'name,other\n1,"a",b\n2\n', 'id|name\n1|"a",b\n2|\n')

    def test_empty_fields_are_zero_without_retain_nulls(self):
        columns = {"n": "i4", "on": "bool", "text": "wstr,5"}
        self.copies(columns, "a,b,c\n,,\n1,TRUE,x\n", "n|on|text\n0|False|\n1|True|x\n", RetainNulls="false")
        self.copies(columns, "a,b,c\n,,\n", "n|on|text\n||\n")

    def test_a_locale_and_a_code_page_are_followed(self):
        columns, layout = {"day": "dbDate", "sum": "numeric,9,2", "name": "str,9"}, {"delimiter": ";", "CodePage": 1252}
        text = "a;b;c\n03.04.2025;1.234,5;Zoë €\n".encode("cp1252")
        self.copies(
            columns, text, "day|sum|name\n2025-04-03|1234.50|Zoë €\n", layout | {"LocaleID": 1031}, localeId=1031
        )
        self.copies(columns, "a;b;c\n03/04/2025;1,234.5;x\n", "day|sum|name\n2025-03-04|1234.50|x\n", layout)

    def test_fixed_widths_keep_their_padding(self):
        layout = {"Format": "RaggedRight", "widths": [3, 4], "ColumnNamesInFirstDataRow": False, "HeaderRowsToSkip": 1}
        self.copies(NAMES | {"rest": "wstr,9"}, "title\n  7ab  x\n", "id|name|rest\n7|ab  |x\n", layout)

    def test_a_destination_quotes_appends_and_pads(self):
        flow = Flow()
        source = flow.read("in.csv", NAMES)
        own = flow.add("Multicast").input(source)
        first, second = flow.last.output(own, "1"), flow.last.output(own, "2")
        flow.write(first, "quoted.csv", layout={"TextQualifier": "_x0022_", "end": "\r\n"}, Overwrite="false")
        flow.write(second, "fixed.txt", layout={"Format": "RaggedRight", "widths": [3]}, Header="top\n")
        written = {"quoted.csv": 'old\r\n"id","name"\r\n"1","a"\r\n', "fixed.txt": "top\r\nid name\n1  a\n"}
        self.check(flow.package(), {"in.csv": "id,name\n1,a\n", "quoted.csv": "old\r\n"}, written)

    def test_bad_records_go_to_the_error_output_with_the_codes_of_ssis(self):
        flow = Flow()
        rows = flow.read("in.csv", {"id": "i4", "name": "wstr,2"}, each=REDIRECT)
        errors = flow.last.errors()
        errors.add("Row", "nText")
        flow.write(rows, "out.csv")
        flow.write(errors, "bad.csv", "ErrorCode", "Row")
        written = {"out.csv": "id,name\n1,a\n", "bad.csv": "ErrorCode,Row\n-1071607676,x,b\n-1071607675,3,long\n"}
        self.check(flow.package(), {"in.csv": "id,name\n1,a\nx,b\n3,long\n"}, written)

    def test_raw_files_and_workbooks_carry_rows(self):
        string = (
            f'Provider=Microsoft.ACE.OLEDB.12.0;Data Source={FOLDER}b.xlsx;Extended Properties="Excel 12.0;HDR=YES"'
        )
        first, second, third = Flow("One"), Flow("Two"), Flow("Three")
        raw, sheet = {"FileName": FOLDER + "rows.raw", "AccessMode": 0}, {"link": "book", "OpenRowset": "Rows$"}
        first.destination("RawDestination", first.read("in.csv", NAMES), **raw)
        second.destination("ExcelDestination", second.source("RawSource", NAMES, **raw), AccessMode=0, **sheet)
        third.write(third.source("ExcelSource", NAMES, AccessMode=0, **sheet), "out.csv")
        links = [*first.connections, *third.connections, connection("book", "EXCEL", string)]
        text = "id,name\n1,a\n2,=b\n"
        self.check(
            package(*links, *in_turn(first.task(), second.task(), third.task())), {"in.csv": text}, {"out.csv": text}
        )

    def test_an_xml_source_has_an_output_for_each_element(self):
        flow, kind = Flow(), "Microsoft.SqlServer.Dts.Pipeline.XmlSourceAdapter, Microsoft.SqlServer.XmlSrc"
        source = flow.add("ManagedComponentHost", UserComponentTypeName=kind, XMLData=FOLDER + "in.xml", AccessMode=0)
        for name, columns in [
            ("order", {"order_Id": "ui8", "no": "i4"}),
            ("line", {"order_Id": "ui8", "sku": "wstr,9"}),
        ]:
            port = source.output(name=name)
            for column in columns.items():
                port.add(*column)
            flow.write(port, f"{name}.csv", *list(columns)[1:])
        text = '<all><order no="5"><line><sku>a</sku></line><line><sku>b</sku></line></order><order no="6"/></all>'
        self.check(
            flow.package(), {"in.xml": text}, {"order.csv": "no\n5\n6\n", "line.csv": "sku\na\nb\n"}, formats=[8]
        )

    def test_columns_come_from_files_and_go_to_files(self):
        flow = Flow()
        own, rows = flow.through("Inserter", flow.read("in.csv", {"from": "wstr,99", "to": "wstr,99"}))
        own.use("from", FileDataColumnID=rows.add("data", "image"))
        own, _ = flow.through("Extractor", rows)
        own.use("to", FileDataColumnID=own.use("data"))
        files = {"in.csv": f"from,to\n{FOLDER}a.bin,{FOLDER}b.bin\n", "a.bin": "bytes"}
        self.check(flow.package(), files, {"b.bin": "bytes"})


class Rows(Case):
    def test_derived_columns_see_the_old_values(self):
        flow = Flow()
        own, rows = flow.through("DerivedColumn", flow.read("in.csv", NAMES))
        own.use("name", usageType="readWrite", Expression=f"[UPPER]({own['name']})")
        rows.add("label", "wstr,30", Expression=f'{own["name"]} + "-" + (DT_WSTR,9)({own["id"]} * @[User::n])')
        flow.write(rows, "out.csv")
        written = {"out.csv": "id,name,label\n2,AB,ab-6\n"}
        self.check(flow.package(variable("n", 3)), {"in.csv": "id,name\n2,ab\n"}, written)

    def test_a_conversion_refuses_empty_text(self):
        flow = Flow()
        own, rows = flow.through("DataConvert", flow.read("in.csv", NAMES, RetainNulls="false"))
        rows.add("number", "i4", SourceInputColumnLineageID=own["name"], **REDIRECT)
        flow.write(flow.last.errors(own), "bad.csv", "id", "ErrorCode")
        flow.write(rows, "out.csv", "number")
        written = {"out.csv": "number\n5\n", "bad.csv": "id,ErrorCode\n2,-1071607681\n3,-1071607678\n"}
        self.check(flow.package(), {"in.csv": "id,name\n1, 5\n2,\n3,99999999999\n"}, written)

    def test_a_split_tries_its_cases_in_their_order(self):
        flow = Flow()
        split = flow.add("ConditionalSplit")
        own = split.input(flow.read("in.csv", NAMES))
        flow.write(split.output(own, "Some", Expression=f"{own['id']} > 1", EvaluationOrder=1), "some.csv", "id")
        flow.write(split.output(own, "Many", Expression=f"{own['id']} > 2", EvaluationOrder=0), "many.csv", "id")
        flow.write(split.output(own, "Rest", IsDefaultOut="true"), "rest.csv", "id")
        written = {"rest.csv": "id\n1\n", "some.csv": "id\n2\n", "many.csv": "id\n3\n"}
        self.check(flow.package(), {"in.csv": "id,name\n1,a\n2,b\n3,c\n"}, written)

    def test_copies_maps_counts_and_audits(self):
        flow = Flow()
        own, rows = flow.through("CopyMap", flow.read("in.csv", NAMES))
        rows.add("copy", "wstr,20", CopyColumnId=own["name"])
        own, rows = flow.through("CharacterMap", rows)
        own.use("name", usageType="readWrite", MapFlags=0x200)
        rows.add("small", "wstr,20", InputColumnLineageId=own["name"], MapFlags=0x100)
        _, rows = flow.through("RowCount", rows, VariableName="User::count")
        _, rows = flow.through("Lineage", rows)
        rows.add("task", "wstr,64", LineageItemSelected=7)
        flow.write(rows, "out.csv")
        written = {"out.csv": "id,name,copy,small,task\n1,AB,aB,ab,Load\n"}
        self.check(flow.package(variable("count", 0)), {"in.csv": "id,name\n1,aB\n"}, written, {"count": "1"})

    def test_samples_part_the_rows(self):
        for kind, size, taken in [("RowSampling", 3, 3), ("PctSampling", 100, 10)]:
            flow = Flow()
            sampling = flow.add(kind, SamplingValue=size, SamplingSeed=7)
            own = sampling.input(flow.read("in.csv", {"id": "i4"}))
            for name in ["taken", "left"]:
                flow.through("RowCount", sampling.output(own, name), name=name, VariableName=f"User::{name}")
            counts = {"taken": str(taken), "left": str(10 - taken)}
            self.check(
                flow.package(variable("taken", 0), variable("left", 0)), {"in.csv": "id\n" + "1\n" * 10}, {}, counts
            )


class Sets(Case):
    def test_a_sort_drops_duplicates_and_renames(self):
        flow = Flow()
        source = flow.read("in.csv", NAMES)
        own = flow.add("Sort", EliminateDuplicates="true").input(source)
        own.use("name", NewSortKeyPosition=-1, NewComparisonFlags=1)
        rows = flow.last.output()
        rows.add("title", "wstr,20", SortColumnId=own["name"])
        flow.write(rows, "out.csv")
        self.check(flow.package(), {"in.csv": "id,name\n1,a\n2,C\n3,b\n4,b\n"}, {"out.csv": "title\nC\nb\na\n"})

    def test_an_aggregate_skips_nulls(self):
        flow = Flow()
        source = flow.read("in.csv", NAMES)
        own = flow.add("Aggregate").input(source)
        rows = flow.last.output()
        rows.add("name", "wstr,20", AggregationColumnId=own["name"], AggregationType=0)
        for kind, name in enumerate(["count", "all", "distinct", "sum", "mean", "min", "max"], 1):
            rows.add(name, "r8" if name == "mean" else "i8", AggregationColumnId=own["id"], AggregationType=kind)
        rows.add("rounded", "numeric,9,2", AggregationColumnId=own["id"], AggregationType=5)
        flow.write(rows, "out.csv")
        written = {"out.csv": "name,count,all,distinct,sum,mean,min,max,rounded\na,4,5,2,6,1.5,1,2,1.50\n"}
        self.check(flow.package(), {"in.csv": "id,name\n1,a\n1,a\n2,a\n2,a\n,a\n"}, written)

    def test_a_merge_join_matches_nulls(self):
        for kind, expected in [(2, "n,x\nb,y\n"), (1, "n,x\na,\nb,y\n"), (0, "n,x\na,\nb,y\n,z\n")]:
            flow = Flow()
            left, right = [flow.read(name, NAMES, keys=["id"]) for name in ["l.csv", "r.csv"]]
            join = flow.add("MergeJoin", JoinType=kind, NumKeyColumns=1, TreatNullsAsEqual="true")
            rows = join.output()
            for name, source in [("left", left), ("right", right)]:
                rows.add(name, "wstr,20", InputColumnID=join.input(source, name).use("name"))
            flow.write(rows, "out.csv")
            files = {"l.csv": "id,name\n,n\n1,a\n2,b\n", "r.csv": "id,name\n,x\n2,y\n3,z\n"}
            self.check(flow.package(), files, {"out.csv": "left,right\n" + expected})

    def test_a_merge_maps_columns_and_keeps_their_order(self):
        flow = Flow()
        first, second = flow.read("a.csv", NAMES, keys=["id"]), flow.read("b.csv", {"key": "i4"}, keys=["key"])
        merge = flow.add("Merge")
        rows = merge.output(isSorted="true")
        key, name = rows.add("id", "i4", sortKeyPosition=1), rows.add("name", "wstr,20")
        own = merge.input(first, "1")
        own.use("id", OutputColumnLineageID=key)
        own.use("name", OutputColumnLineageID=name)
        merge.input(second, "2").use("key", OutputColumnLineageID=key)
        flow.write(rows, "out.csv")
        files = {"a.csv": "id,name\n1,a\n3,c\n", "b.csv": "key\n2\n"}
        self.check(flow.package(), files, {"out.csv": "id,name\n1,a\n2,\n3,c\n"})

    def test_a_pivot_and_an_unpivot_undo_each_other(self):
        flow = Flow()
        source = flow.read("in.csv", NAMES | {"sum": "i4"})
        own = flow.add("Pivot").input(source)
        wide = flow.last.output()
        for usage, name in enumerate(own.columns, 1):
            own.use(name, PivotUsage=usage)
        wide.add("id", "i4", SourceColumn=own["id"])
        for name in "ab":
            wide.add(f"sum of {name}", "i4", SourceColumn=own["sum"], PivotKeyValue=name)
        own, long = flow.add("UnPivot").input(wide), flow.last.output()
        own.use("id", DestinationColumn=long.add("id", "i4"))
        long.add("name", "wstr,20", PivotKey="true")
        target = long.add("sum", "i4")
        for name in "ab":
            own.use(f"sum of {name}", DestinationColumn=target, PivotKeyValue=name)
        flow.write(long, "out.csv")
        text = "id,name,sum\n1,a,5\n1,b,6\n2,b,7\n"
        self.check(flow.package(), {"in.csv": text}, {"out.csv": text})


class Tables(Case):
    PEOPLE = "create table people (id int, name text); insert into people values (1, 'Ann'), (1, 'Al'), (null, 'None')"

    def lookup(self, flow, disposition="FailComponent", **settings):
        usual = {"link": "db", "SqlCommand": "select * from people", "CacheType": 0}
        source = flow.read("in.csv", {"id": "i4"})
        own = flow.add("Lookup", **usual | settings).input(source)
        own.use("id", JoinToReferenceColumn="id")
        rows = flow.last.output(own, errorRowDisposition=disposition)
        rows.add("name", "wstr,20", CopyFromReferenceColumn="name")
        lookup = flow.last
        flow.write(rows, "out.csv")
        return lookup, own

    def test_a_full_cache_takes_the_first_match_and_matches_nulls(self):
        flow = Flow()
        lookup, own = self.lookup(flow, NoMatchBehavior=1)
        flow.write(lookup.output(own, "No Match"), "new.csv")
        written = {"out.csv": "id,name\n1,Ann\n,None\n", "new.csv": "id\n2\n"}
        self.check(flow.package(database()), {"in.csv": "id\n1\n\n2\n"}, written, tables=self.PEOPLE)

    def test_a_miss_follows_the_disposition(self):
        files, options = {"in.csv": "id\n2\n"}, {"tables": self.PEOPLE}
        flow = Flow()
        self.lookup(flow)
        self.check(flow.package(database()), files, status=1, says=["lookup.no_match"], **options)
        flow = Flow()
        self.lookup(flow, "IgnoreFailure", CacheType=1)
        self.check(flow.package(database()), files, {"out.csv": "id,name\n2,\n"}, **options)
        flow = Flow()
        lookup, own = self.lookup(flow, "RedirectRow")
        flow.write(lookup.errors(own), "bad.csv", "id", "ErrorCode")
        self.check(flow.package(database()), files, {"bad.csv": "id,ErrorCode\n2,-1071607778\n"}, **options)

    def test_a_cache_that_one_flow_fills_serves_another(self):
        first, second = Flow("Fill"), Flow("Use")
        own, _ = first.through("Cache", first.read("all.csv", NAMES), link="cache")
        for name in NAMES:
            own.use(name, CacheColumnName=name)
        self.lookup(second, link="cache", ConnectionType=1)
        links = [*first.connections, *second.connections, connection("cache", "CACHE", "")]
        files = {"all.csv": "id,name\n1,a\n", "in.csv": "id\n1\n"}
        self.check(package(*links, *in_turn(first.task(), second.task())), files, {"out.csv": "id,name\n1,a\n"})

    def test_a_query_takes_parameters_and_a_load_takes_defaults(self):
        flow = Flow()
        query = {"AccessMode": 2, "SqlCommand": "select stale", "ParameterMapping": '"0:Input",User::least;'}
        rows = flow.source("OLEDBSource", NAMES, link="db", **query)
        flow.destination("OLEDBDestination", rows, link="db", AccessMode=3, OpenRowset="[copy]")
        text = computed("[OLEDBSource].[SqlCommand]", '"select id, name from " + @[User::table] + " where id >= ?"')
        tables = "create table t (id, name); insert into t values (1, 'a'), (2, null), (3, 'c');"
        tables += "create table copy (id int, name text default '?')"
        own = package(database(), variable("least", 2), variable("table", "t"), flow.task(text))
        self.check(own, tables=tables, rows={"select * from copy order by id": [(2, "?"), (3, "c")]})

    def test_a_load_reads_text_by_its_locale_and_redirects_what_is_refused(self):
        flow = Flow()
        rows = flow.read("in.csv", {"id": "wstr,9", "sum": "wstr,9"}, layout={"delimiter": ";"}, RetainNulls="false")
        options = {"kinds": {"id": "i4", "sum": "r8"}, "each": {"errorRowDisposition": "RedirectRow"}, "localeId": 1031}
        own = flow.destination("OLEDBDestination", rows, link="db", AccessMode=0, OpenRowset="t", **options)
        flow.write(flow.last.errors(own), "bad.csv", "id", "ErrorCode")
        files, rows = {"in.csv": "id;sum\n1;1.000,5\n2;\nx;1\n-1;1\n"}, {"select * from t": [(1, 1000.5), (2, None)]}
        folder = self.check(
            flow.package(database()), files, tables="create table t (id int check (id > 0), sum real)", rows=rows
        )
        self.assertEqual(sorted(folder.read("bad.csv").split()), ["-1,-1071607683", "id,ErrorCode", "x,-1071607689"])

    def test_a_changing_dimension_sorts_rows_into_kinds(self):
        flow, columns = Flow(), {"id": "i4", "name": "wstr,20", "town": "wstr,20"}
        rows = flow.read("in.csv", columns)
        query = {
            "SqlCommand": "SELECT id, name, town FROM dim WHERE (id = ?) AND (now = 1)",
            "CurrentRowWhere": "now = 1",
        }
        dimension = flow.add("SCD", link="db", **query)
        own = dimension.input(rows)
        for kind, name in enumerate(columns, 1):
            own.use(name, ColumnType=kind, externalMetadataColumnId=own.external(name, columns[name]))
        for name in ["Unchanged Output", "New Output", "Historical Attribute Inserts Output"]:
            flow.write(dimension.output(own, name), f"{name.split()[0]}.csv", "id")
        changed = dimension.output(own, "Changing Attribute Updates Output")
        own, _ = flow.through("OLEDBCommand", changed, link="db", SqlCommand="update dim set name = ? where id = ?")
        for position, name in enumerate(["name", "id"]):
            own.use(name, externalMetadataColumnId=own.external(f"Param_{position}", columns[name]))
        self.check(
            flow.package(database()),
            {"in.csv": "id,name,town\n1,a,x\n2,new,x\n3,c,y\n4,d,x\n"},
            {"Unchanged.csv": "id\n1\n", "Historical.csv": "id\n3\n", "New.csv": "id\n4\n"},
            tables="create table dim (id int, name text, town text, now int);"
            "insert into dim values (1, 'a', 'old', 0), (1, 'a', 'x', 1), (2, 'b', 'x', 1), (3, 'c', 'x', 1)",
            rows={"select name from dim where id = 2": [("new",)]},
        )


class Texts(Case):
    TOWNS = "create table towns (town text); insert into towns values ('Amsterdam'), ('Rotterdam')"

    def test_fuzzy_lookup(self):
        flow = Flow()
        own, rows = flow.through("FuzzyLookup", flow.read("in.csv", NAMES), link="db", ReferenceTableName="towns")
        own.use("name", JoinToReferenceColumn="town", JoinType=2)
        rows.add("town", "wstr,20", CopyFromReferenceColumn="town")
        flow.write(rows, "out.csv", "id", "town")
        written = {"out.csv": "id,town\n1,Rotterdam\n"}
        self.check(flow.package(database()), {"in.csv": "id,name\n1,Roterdam\n"}, written, tables=self.TOWNS)

    def test_fuzzy_grouping(self):
        flow = Flow()
        source = flow.read("in.csv", NAMES)
        own, rows = flow.add("FuzzyGrouping", MinSimilarity=0.7).input(source), flow.last.output()
        own.use("name", ToBeCleaned="true", ExactFuzzy=2)
        rows.add("_key_in", "i4", ColumnType=1)
        rows.add("name_clean", "wstr,20", ColumnType=6, InputID=own["name"])
        flow.write(rows, "out.csv")
        written = {"out.csv": "_key_in,name_clean\n1,Rotterdam\n2,Rotterdam\n3,Rotterdam\n4,Oslo\n"}
        self.check(flow.package(), {"in.csv": "id,name\n1,Rotterdam\n2,Rotterdam\n3,Roterdam\n4,Oslo\n"}, written)

    def test_terms_are_extracted_and_looked_up(self):
        files = {"in.csv": "id,name\n1,Rotterdam Rotterdam\n"}
        flow = Flow()
        source = flow.read("in.csv", NAMES)
        own, rows = flow.add("TermExtraction").input(source), flow.last.output()
        own.use("name")
        rows.add("Term", "wstr,128")
        rows.add("Score", "r8")
        flow.write(rows, "out.csv")
        self.assertEqual(self.check(flow.package(), files).read("out.csv").lower(), "term,score\nrotterdam,2\n")

        flow, reference = Flow(), {"link": "db", "RefTermTable": "towns", "RefTermColumn": "town"}
        source = flow.read("in.csv", NAMES)
        own, rows = flow.add("TermLookup", **reference).input(source), flow.last.output()
        own.use("name", InputColumnType=1)
        rows.add("Term", "wstr,128")
        rows.add("Frequency", "i4")
        rows.add("id", "i4", CustomLineageID=own["id"])
        flow.write(rows, "out.csv")
        self.check(
            flow.package(database()), files, {"out.csv": "Term,Frequency,id\nRotterdam,2,1\n"}, tables=self.TOWNS
        )
