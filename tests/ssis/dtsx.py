"""Writes SSIS packages for the tests: built once as format 8, and saved as 8, 6, 3 or 2."""

import copy
import re
import uuid
from xml.etree.ElementTree import Element, indent, tostring

FORMATS = [8, 6, 3, 2]
FOLDER = "C:\\ETL\\"
NAMESPACE = {"xmlns:DTS": "www.microsoft.com/SqlServer/Dts"}
FILE_TYPES = {"i4": 3, "r8": 5, "cy": 6, "bool": 11, "i8": 20, "str": 129, "wstr": 130, "numeric": 131}
FILE_TYPES |= {"dbDate": 133, "dbTimeStamp": 135, "nText": 303}
VARIABLE_TYPES = {bool: 11, int: 3, float: 5, str: 8, type(None): 13}
LISTS = ["ConnectionManager", "Configuration", "PackageParameter", "Variable", "LogProvider", "Executable"]
LISTS += ["PrecedenceConstraint", "ForEachVariableMapping", "EventHandler", "FlatFileColumn", "SelectedLogProvider"]
# These keep their attributes in every format.
PLAIN = ["Property", "PropertyExpression", "VariableValue", "SelectedLogProvider", "Password"]
OLD_CLASSES = {
    "Microsoft.FlatFileSource": {
        6: "{D23FD76B-F51D-420F-BBCB-19CBF6AC1AB4}",
        3: "{5ACD952A-F16A-41D8-A681-713640837664}",
    },
    "Microsoft.Pipeline": {6: "SSIS.Pipeline.3", 3: "SSIS.Pipeline.2", 2: "DTS.Pipeline.1"},
}


def xml(tag, *children, text=None, **attributes):
    element = Element(tag, {key: str(value) for key, value in attributes.items() if value is not None})
    element.extend(child for child in children if child is not None)
    element.text = text
    return element


def dts(tag, *children, text=None, **attributes):
    """An element of the DTS namespace. Its children are put in the lists that format 8 has."""
    element = xml(f"DTS:{tag}", text=text, **{f"DTS:{key}": value for key, value in attributes.items()})
    for child in filter(lambda child: child is not None, children):
        is_listed = child.tag[4:] in LISTS and tag != "ObjectData"
        (inner(element, child.tag + "s") if is_listed else element).append(child)
    return element


def inner(parent, tag):
    for child in parent:
        if child.tag == tag:
            return child
    parent.append(Element(tag))
    return parent[-1]


def guid(name):
    return f"{{{uuid.uuid5(uuid.NAMESPACE_OID, name)}}}".upper()


def named(tag, name, *children, **attributes):
    return dts(tag, *children, ObjectName=name, DTSID=guid(name), **attributes)


def package(*children, **attributes):
    return named("Executable", "Package", *children, refId="Package", **attributes)


def task(name, kind, data=None, *children, **attributes):
    kind = kind if "." in kind or ":" in kind else f"Microsoft.{kind}"
    data = None if data is None else dts("ObjectData", data)
    return named("Executable", name, data, *children, refId=f"Package\\{name}", ExecutableType=kind, **attributes)


def container(name, kind, *children, **attributes):
    return task(name, f"STOCK:{kind}", None, *children, **attributes)


def constraint(source, target, **attributes):
    ends = {"From": f"Package\\{source}", "To": f"Package\\{target}"}
    return dts("PrecedenceConstraint", **ends, **{"LogicalAnd": True} | attributes)


def in_turn(*tasks):
    names = [own.get("DTS:ObjectName") for own in tasks]
    return [*tasks, *map(constraint, names, names[1:])]


def variable(name, value, expression=None, namespace="User"):
    text = {True: "-1", False: "0"}[value] if isinstance(value, bool) else str(value)
    stored = dts("VariableValue", DataType=VARIABLE_TYPES[type(value)], text=text)
    computed = {"EvaluateAsExpression": True, "Expression": expression} if expression else {}
    return named("Variable", name, stored, Namespace=namespace, **computed)


def parameter(name, value, **attributes):
    stored = dts("Property", Name="ParameterValue", text=str(value))
    return named("PackageParameter", name, stored, DataType=VARIABLE_TYPES[type(value)], **attributes)


def computed(name, expression):
    return dts("PropertyExpression", Name=name, text=expression)


def connection(name, kind, string, *outer, within=(), **attributes):
    data = dts("ObjectData", dts("ConnectionManager", *within, ConnectionString=string, **attributes))
    return named("ConnectionManager", name, data, *outer, CreationName=kind)


def file(name, **attributes):
    return connection(name, "FILE", FOLDER + name.replace("/", "\\"), **attributes)


def database(name="db", more="Integrated Security=SSPI;", *outer, **attributes):
    string = f"Data Source=sql1;Initial Catalog=dw;Provider=SQLNCLI11.1;{more}"
    return connection(name, "OLEDB", string, *outer, **attributes)


def typed(kind):
    """`wstr,20` or `numeric,9,2` as a column's attributes."""
    name, *sizes = kind.split(",")
    return {
        "dataType": name,
        **dict(zip(["precision", "scale"] if name == "numeric" else ["length"], sizes, strict=False)),
    }


def flat_file(name, columns, *outer, delimiter=",", end="\n", widths=(), **attributes):
    def column(position, title):
        kind, mark = typed(columns[title]), end if position == len(columns) - 1 else "" if widths else delimiter
        return dts(
            "FlatFileColumn",
            ObjectName=title,
            ColumnDelimiter="".join(f"_x{ord(letter):04X}_" for letter in mark),
            ColumnWidth=widths[position] if position < len(widths) else None,
            DataType=FILE_TYPES[kind["dataType"]],
            MaximumWidth=kind.get("length"),
            DataPrecision=kind.get("precision"),
            DataScale=kind.get("scale"),
            TextQualified=True,
        )

    usual = {"Format": "Delimited", "CodePage": 65001, "ColumnNamesInFirstDataRow": True}
    usual["TextQualifier"] = "_x003C_none_x003E_"
    within = [column(*each) for each in enumerate(columns)]
    return connection(name, "FLATFILE", FOLDER + name, *outer, within=within, **usual | attributes)


def sql(name, statement, *children, results=None, parameters=(), beside=(), attributes=None, **settings):
    def own(tag, *children, **values):
        return xml(f"SQLTask:{tag}", *children, **{f"SQLTask:{key}": value for key, value in values.items()})

    bindings = [own("ResultBinding", ResultName=key, DtsVariableName=into) for key, into in (results or {}).items()]
    for position, source in enumerate(parameters):
        bindings.append(own("ParameterBinding", ParameterName=position, DtsVariableName=source))
    data = own("SqlTaskData", *bindings, **{"Connection": guid("db"), "SqlStatementSource": statement} | settings)
    data.set("xmlns:SQLTask", "www.microsoft.com/sqlserver/dts/tasks/sqltask")
    return task(name, "ExecuteSQLTask", data, *children, **attributes or {})


def assign(name, expression, *children, **attributes):
    return task(name, "ExpressionTask", xml("ExpressionTask", Expression=expression), *children, **attributes)


def foreach(name, kind, data, targets, *children):
    enumerator = dts("ForEachEnumerator", dts("ObjectData", data), CreationName=f"Microsoft.ForEach{kind}Enumerator")
    mappings = [dts("ForEachVariableMapping", ValueIndex=index, VariableName=into) for index, into in targets.items()]
    return container(name, "FOREACHLOOP", enumerator, *mappings, *children)


def piece(parent, tag, **settings):
    """A part of a data flow. Settings that start with a capital are properties, and the others attributes."""
    element = xml(tag, **{key: value for key, value in settings.items() if key[0].islower()})
    for key, value in settings.items():
        if key[0].isupper() and value is not None:
            inner(element, "properties").append(xml("property", name=key, text=str(value)))
    inner(parent, tag + "s").append(element)
    return element


class Port:
    """An input or an output. `columns` has the lineage id and type of each column there."""

    def __init__(self, component, tag, name, columns, **settings):
        self.id, self.columns = f"{component.get('refId')}.{tag.title()}s[{name}]", dict(columns)
        self.element = piece(component, tag, refId=self.id, name=name, **settings)

    def __getitem__(self, name):
        return f"#{{{self.columns[name][0]}}}"

    def kind(self, name):
        return self.columns[name][1]

    def external(self, name, kind):
        own = f"{self.id}.ExternalColumns[{name}]"
        piece(self.element, "externalMetadataColumn", refId=own, name=name, **typed(kind))
        return own

    def use(self, name, **settings):
        own = f"{self.id}.Columns[{name}]"
        piece(self.element, "inputColumn", refId=own, cachedName=name, lineageId=self.columns[name][0], **settings)
        return f"#{{{own}}}"

    def add(self, name, kind, **settings):
        own = f"{self.id}.Columns[{name}]"
        piece(self.element, "outputColumn", refId=own, lineageId=own, name=name, **typed(kind), **settings)
        self.columns[name] = (own, kind)
        return self[name]


class Component:
    def __init__(self, flow, kind, name, link, settings):
        kind = kind if "." in kind else f"Microsoft.{kind}"
        own = f"Package\\{flow.name}\\{name}"
        self.flow = flow
        self.element = piece(flow.pipeline, "component", refId=own, name=name, componentClassID=kind, **settings)
        if link:
            piece(self.element, "connection", name="Connection", connectionManagerID=guid(link))

    def input(self, source, name="Input", **settings):
        port = Port(self.element, "input", name, source.columns, **settings)
        piece(self.flow.pipeline, "path", startId=source.id, endId=port.id)
        return port

    def output(self, beside=None, name="Output", **settings):
        """It passes on the columns of the input `beside`, if there is one."""
        columns, input_id = (beside.columns, beside.id) if beside else ({}, None)
        return Port(self.element, "output", name, columns, synchronousInputId=input_id, **settings)

    def errors(self, beside=None):
        port = self.output(beside, "Error Output", isErrorOut="true")
        port.add("ErrorCode", "i4", specialFlags=1)
        port.add("ErrorColumn", "i4", specialFlags=2)
        return port


class Flow:
    def __init__(self, name="Load"):
        self.name, self.pipeline, self.connections = name, xml("pipeline"), []

    def add(self, kind, name=None, link=None, **settings):
        self.last = Component(self, kind, name or kind, link, settings)
        return self.last

    def through(self, kind, source, **settings):
        """A transform that passes its columns on: its input and its output."""
        own = self.add(kind, **settings).input(source)
        return own, self.last.output(own)

    def source(self, kind, columns, each=None, keys=(), **settings):
        port = self.add(kind, **settings).output(isSorted="true" if keys else None)
        for name, own in columns.items():
            position = keys.index(name) + 1 if name in keys else None
            port.add(
                name, own, externalMetadataColumnId=port.external(name, own), sortKeyPosition=position, **each or {}
            )
        return port

    def destination(self, kind, source, names=None, each=None, kinds=None, **settings):
        port = self.add(kind, **settings).input(source, **each or {})
        for name in names or source.columns:
            port.use(name, externalMetadataColumnId=port.external(name, (kinds or {}).get(name, source.kind(name))))
        return port

    def read(self, path, columns, *outer, layout=None, **settings):
        self.connections.append(flat_file(path, columns, *outer, **layout or {}))
        usual = {"name": f"Read {path[:-4]}", "link": path, "RetainNulls": "true"}
        return self.source("FlatFileSource", columns, **usual | settings)

    def write(self, source, path, *names, layout=None, **settings):
        columns = {name: source.kind(name) for name in names or source.columns}
        self.connections.append(flat_file(path, columns, **layout or {}))
        usual = {"name": f"Write {path[:-4]}", "link": path, "Overwrite": "true"}
        self.destination("FlatFileDestination", source, columns, **usual | settings)

    def task(self, *children, **attributes):
        return task(self.name, "Pipeline", self.pipeline, *children, **attributes)

    def package(self, *children, **attributes):
        return package(*self.connections, self.task(), *children, **attributes)


def old_class(name, version):
    if not name.startswith("Microsoft.") or name.endswith("Enumerator"):
        return name
    own = name.removeprefix("Microsoft.")
    assembly = f"Microsoft.SqlServer.Dts.Tasks.{own}.{own}, Microsoft.SqlServer.{own}, Version={version + 7}.0.0.0"
    return OLD_CLASSES.get(name, {}).get(version, assembly if own.endswith("Task") else f"DTSTransform.{own}.{version}")


def number_ids(pipeline):
    numbers = {
        own.attrib.pop("refId"): str(number) for number, own in enumerate(pipeline.iter(), 1) if own.get("refId")
    }
    for element in pipeline.iter():
        element.attrib = {key: numbers.get(value, value) for key, value in element.items() if key != "cachedName"}
        mark = "#" if element.get("name") == "Expression" else ""
        element.text = re.sub(r"#\{(.*?)\}", lambda found, mark=mark: mark + numbers[found[1]], element.text or "")


def as_before_2012(element):
    """Lists are unwrapped, attributes become children, and constraints name their tasks by id."""
    if element.tag == "pipeline":
        ids = [(own, own.get("refId")) for own in element.iter() if own.get("refId")]
        for own, _ in ids:
            own.set("id", own.get("refId"))
        number_ids(element)
    if not element.tag.startswith("DTS:"):
        return
    element[:] = [own for child in element for own in (child if child.tag[4:-1] in LISTS else [child])]
    for child in element:
        as_before_2012(child)
    if element.tag[4:] in PLAIN:
        return
    element.attrib.pop("DTS:refId", None)
    for key, value in reversed(list(element.items())):
        if key in ["DTS:From", "DTS:To"]:
            end = {"IDREF": guid(value.split("\\")[1]), "DTS:IsFrom": -(key == "DTS:From")}
            element.append(xml("DTS:Executable", **end))
        elif key == "DTS:ExecutableType":
            continue
        else:
            element.insert(0, dts("Property", Name=key[4:], text={"True": "-1", "False": "0"}.get(value, value)))
        del element.attrib[key]


def saved(root, version=8):
    root = copy.deepcopy(root)
    for element in root.iter() if version < 8 else []:
        for key in {"DTS:ExecutableType", "componentClassID"} & set(element.keys()):
            element.set(key, old_class(element.get(key), version))
    if version < 6:
        as_before_2012(root)
    if root.tag == "DTS:Executable":
        root.insert(0, dts("Property", Name="PackageFormatVersion", text=str(version)))
    root.attrib |= NAMESPACE
    indent(root)
    return '\ufeff<?xml version="1.0"?>\n' + tostring(root, encoding="unicode")
