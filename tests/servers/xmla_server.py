"""A mock of msmdpump.dll, written from the XMLA and [MS-SSAS] documentation.

Usage: xmla_server.py PORT LOG

It refuses a request of the wrong shape with a SOAP fault, and appends a line to LOG for each thing that it does.
Statements that start with `mock` choose an answer.
"""

import base64
import json
import re
import sys
import xml.etree.ElementTree as ET
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.sax.saxutils import escape, quoteattr

SOAP = "http://schemas.xmlsoap.org/soap/envelope/"
XMLA = "urn:schemas-microsoft-com:xml-analysis"
ROWSET = XMLA + ":rowset"
ENGINE = "http://schemas.microsoft.com/analysisservices/2003/engine"
XSD = "http://www.w3.org/2001/XMLSchema"
XSI = XSD + "-instance"
TYPE = f"{{{XSI}}}type"
LOGIN = "Basic " + base64.b64encode(b"etl:secret").decode()

# Each kind of object, by the IDs that lead to it, and the ways that it can be processed.
PROCESS_TYPES = {
    "Database": "Full Default Clear",
    "Database Dimension": "Full Default Clear Add Update Data Indexes",
    "Database Cube": "Full Default Clear Data Indexes Structure ScriptCache",
    "Database Cube MeasureGroup": "Full Default Clear Data Indexes Add",
    "Database Cube MeasureGroup Partition": "Full Default Clear Data Indexes Add ClearIndexes",
    "Database MiningStructure": "Full Default Clear Structure ClearStructureOnly",
    "Database MiningStructure MiningModel": "Full Default Clear",
}
ERROR_SETTINGS = (
    "KeyErrorLimit KeyErrorLogFile KeyErrorAction KeyErrorLimitAction KeyNotFound KeyDuplicate "
    "NullKeyConvertedToUnknown NullKeyNotAllowed"
)
LEXICAL = {
    "string": r"(?s).*",
    "boolean": r"true|false",
    "int": r"-?\d+",
    "long": r"-?\d+",
    "double": r"-?[\d.]+([eE][-+]?\d+)?|-?INF|NaN",
    "decimal": r"-?\d+(\.\d+)?",
    "dateTime": r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?",
    "base64Binary": r"[A-Za-z0-9+/]*=*",
}
PARTITION = f"""<Partition xmlns="{ENGINE}"><Name>Sales 2023</Name><ID>2023</ID>
<CreatedTimestamp>2023-01-01T00:00:00</CreatedTimestamp><LastProcessed>2023-12-31T00:00:00</LastProcessed>
<State>Processed</State><Source xsi:type="QueryBinding"><DataSourceID>DW</DataSourceID>
<QueryDefinition>select * from sales where y = 2023</QueryDefinition></Source>
<StorageMode ddl2_2:valuens="ddl2_2">Molap</StorageMode><Slice>[Date].[Year].&amp;[2023]</Slice>
<AggregationDesignID>A &amp; B</AggregationDesignID></Partition>"""


class Fault(Exception):
    """Answered with status 500."""


class Failure(Exception):
    """Answered with status 200, as a server does once it has begun to answer."""


def require(condition, what):
    if not condition:
        raise Fault(f"malformed request: {what}")


def local(element):
    return element.tag.split("}")[-1]


def parts(element, namespace, allowed):
    """The children by name. Each must be allowed, in the namespace, and there only once."""
    for child in element:
        require(child.tag in [f"{{{namespace}}}{name}" for name in allowed.split()], f"{child.tag} in {element.tag}")
    found = {local(child): child for child in element}
    require(len(found) == len(element), f"a repeated child of {element.tag}")
    return found


def texts(elements):
    return " ".join(f"{local(element)}={element.text}" for element in elements)


def log(line):
    with open(sys.argv[2], "a", encoding="utf-8") as file:
        file.write(line + "\n")


def messages(*items):
    return f'<Messages xmlns="{XMLA}:exception">{"".join(items)}</Messages>'


def empty(content=""):
    return f'<root xmlns="{XMLA}:empty">{content}</root>'


def rowset(columns, rows):
    declared = "".join(
        f'<xsd:element sql:field={quoteattr(field)} name="{name}" {kind and f"type={quoteattr(kind)}"} minOccurs="0"/>'
        for name, field, kind in columns
    )
    return (
        f'<root xmlns="{ROWSET}" xmlns:xsi="{XSI}" xmlns:xsd="{XSD}" xmlns:ddl2_2="{ENGINE}/2/2">'
        f'<xsd:schema xmlns:sql="urn:schemas-microsoft-com:xml-sql"><xsd:complexType name="row">'
        f"<xsd:sequence>{declared}</xsd:sequence></xsd:complexType></xsd:schema>{rows}</root>"
    )


class Session:
    def __init__(self):
        self.transaction = None  # The lines to log on commit.
        self.pushing = None  # The command whose last packet has not come.


SESSIONS = {}
PARTITIONS = {"2023"}


def object_path(element):
    kind = " ".join(local(child).removesuffix("ID") for child in element)
    require(kind in PROCESS_TYPES, f"an object of {kind}")
    path = "/".join(child.text for child in element)
    if "missing" in path:
        raise Failure(f"Either the object '{path}' does not exist, or you have no permission.")
    return kind, path


def process(command, session, parameters):
    found = parts(command, ENGINE, "Type Object Bindings DataSource ErrorConfiguration")
    kind, path = object_path(found["Object"])
    how = found["Type"].text
    require(how.startswith("Process") and how.removeprefix("Process") in PROCESS_TYPES[kind].split(), how)
    if "DataSource" in found:
        push(command, found, f"{how} {path}", session, parameters)
    else:
        log(f"{how} {path}")


def binding_line(binding, columns):
    ids = "DatabaseID DimensionID CubeID MeasureGroupID PartitionID MiningStructureID"
    found = parts(
        binding,
        ENGINE,
        ids + " AttributeID CubeDimensionID MeasureID ColumnID Source KeyColumns NameColumn ValueColumn",
    )
    words = []
    for name, child in found.items():
        sources = list(child.iter(f"{{{ENGINE}}}Source"))
        require(all(source.get(TYPE) == "ColumnBinding" for source in sources), "a binding that is not to a column")
        bound = [parts(source, ENGINE, "TableID ColumnID")["ColumnID"].text for source in sources]
        require(all(column in columns for column in bound), f"{bound} is not in the rowset")
        if name not in ids.split():
            words.append(f"{name}={','.join(bound) or child.text}")
    return "bind " + " ".join(words)


def push(command, found, what, session, parameters):
    require(session and session.transaction is not None, "a push outside a transaction")
    require(found["DataSource"].get(TYPE) == "PushedDataSource", "the data source's type")
    source = parts(found["DataSource"], ENGINE, "root EndOfData")
    data, end = (parameters[source[name].get("Parameter")] for name in ("root", "EndOfData"))
    declared = data.findall(f"{{{XSD}}}schema/{{{XSD}}}complexType[@name='row']/*/{{{XSD}}}element")
    columns = {column.get("name"): column.get("type").removeprefix("xsd:") for column in declared}
    if session.pushing is None:
        session.transaction += [what] + [binding_line(binding, columns) for binding in found["Bindings"]]
        session.transaction.append("columns " + " ".join(f"{name}:{kind}" for name, kind in columns.items()))
    require(session.pushing in (None, ET.tostring(command)), "another command before the end of the data")
    for row in data.findall(f"{{{ROWSET}}}row"):
        cells = {name: cell.text or "" for name, cell in parts(row, ROWSET, " ".join(columns)).items()}
        for name, text in cells.items():
            require(re.fullmatch(LEXICAL[columns[name]], text), f"{text!r} is not {columns[name]}")
        if "unknown key" in cells.values():
            raise Failure("The attribute key cannot be found.")
        session.transaction.append(json.dumps(cells, ensure_ascii=False))
    require(end.get(TYPE) == "xsd:boolean" and end.text in ("true", "false"), "EndOfData")
    session.pushing = None if end.text == "true" else ET.tostring(command)
    log(f"packet last={end.text}")


def batch(command):
    require(set(command.attrib) <= {"Transaction", "ProcessAffectedObjects"}, "the attributes of Batch")
    log("Batch " + " ".join(f"{name}={value}" for name, value in command.items()))
    for child in command:
        if local(child) == "ErrorConfiguration":
            log(texts(parts(child, ENGINE, ERROR_SETTINGS).values()))
            continue
        if local(child) == "Parallel":
            log(f"Parallel {child.get('MaxParallel')}")
        for one in child if local(child) == "Parallel" else [child]:
            require(one.tag == f"{{{ENGINE}}}Process", one.tag)
            process(one, None, {})
    return (
        f'<results xmlns="http://schemas.microsoft.com/analysisservices/2003/xmla-multipleresults">{empty()}</results>'
    )


def create(command):
    found = parts(command, ENGINE, "ParentObject ObjectDefinition")
    kind, path = object_path(found["ParentObject"])
    require(kind == "Database Cube MeasureGroup", "the parent of a partition")
    partition = parts(found["ObjectDefinition"], ENGINE, "Partition")["Partition"]
    settings = parts(partition, ENGINE, "ID Name Source StorageMode Slice AggregationDesignID")
    source = settings.pop("Source")
    require(source.get(TYPE) == "QueryBinding", "the source's type")
    if settings["ID"].text in PARTITIONS and command.get("AllowOverwrite") != "true":
        raise Failure(f"A partition with the ID of '{settings['ID'].text}' already exists.")
    PARTITIONS.add(settings["ID"].text)
    log(f"Create in {path}: {texts(settings.values())} {texts(source)}")


def statement(text, properties, parameters):
    given = [f"{name}:{value.get(TYPE)}={value.text!r}" for name, value in parameters.items()]
    if text:
        log(" ".join(filter(None, [f"Statement {text}", texts(properties), *given])))
    if text == "mock fault":
        raise Fault("Query (1, 6) The syntax for 'fault' is incorrect.")
    if text == "mock warning":
        return empty(messages('<Warning WarningCode="1092354050" Description="Operation completed with 2 problems."/>'))
    if not text.startswith("select"):
        return empty()
    columns = [("_x005B_Name_x005D_", "[Name]", "xsd:string"), ("Error", "Error", "xsd:double")]
    columns += [("Day", "Day", "xsd:dateTime"), ("Amount", "Amount", "")]
    rows = (
        "<row><_x005B_Name_x005D_>Ann &amp; Bo</_x005B_Name_x005D_><Error>1.5E-1</Error>"
        '<Day>2024-02-29T13:05:00</Day><Amount xsi:type="xsd:int">7</Amount></row>'
        '<row><Error>-INF</Error><Day xsi:nil="true"/><Amount xsi:type="xsd:decimal">2.5</Amount></row>'
    )
    if text == "select nothing":
        rows = ""
    elif text == "select nested":
        rows = "<row><Amount><Item>x</Item></Amount></row>"
    elif text == "select cell error":
        rows = "<row><Amount><Error><ErrorCode>5</ErrorCode><Description>Type mismatch.</Description></Error></Amount></row>"
    elif text == "select late error":
        rows += f'<Exception xmlns="{XMLA}:exception"/>' + messages('<Error Description="Out of memory."/>')
    return rowset(columns, rows)


def end_transaction(name, session):
    require(session and session.transaction is not None, "no transaction is active")
    if name == "CommitTransaction":
        require(session.pushing is None, "a commit before the end of the data")
        log("\n".join(session.transaction))
    session.transaction = session.pushing = None


def execute(call, session):
    found = parts(call, XMLA, "Command Properties Parameters")
    require(len(found["Command"]) == 1, "Command must hold one command")
    command, name = found["Command"][0], local(found["Command"][0])
    properties = parts(parts(found["Properties"], XMLA, "PropertyList")["PropertyList"], XMLA, "Catalog Format Content")
    parameters = {one.find(f"{{{XMLA}}}Name").text: one[1] for one in found.get("Parameters", [])}
    require(command.tag == f"{{{XMLA if name == 'Statement' else ENGINE}}}{name}", f"the namespace of {command.tag}")
    if name == "Statement":
        return statement(command.text or "", properties.values(), parameters)
    if name == "Batch":
        return batch(command)
    if name == "Process":
        process(command, session, parameters)
    elif name == "Create":
        create(command)
    elif name == "Delete":
        log(f"Delete {object_path(command[0])[1]}")
    elif name == "BeginTransaction":
        require(session, "a transaction outside a session")
        session.transaction = []
        log(name)
    else:
        require(name in ("CommitTransaction", "RollbackTransaction"), f"the command {name}")
        end_transaction(name, session)
        log(name)
    return empty()


def discover(call):
    found = parts(call, XMLA, "RequestType Restrictions Properties")
    require(found["RequestType"].text == "DISCOVER_XML_METADATA", "the request type")
    limits = parts(found["Restrictions"][0], XMLA, "DatabaseID CubeID MeasureGroupID PartitionID ObjectExpansion")
    if "PartitionID" in limits:
        content = PARTITION if limits["PartitionID"].text == "2023" else ""
    else:
        listed = "".join(f"<Partition><ID>{escape(name)}</ID></Partition>" for name in PARTITIONS)
        content = f'<MeasureGroup xmlns="{ENGINE}"><Partitions>{listed}</Partitions></MeasureGroup>'
    return rowset([("METADATA", "METADATA", "xmlDocument")], f"<row><METADATA>{content}</METADATA></row>")


def answer(request, action):
    """The content of the answer's header and body."""
    envelope = ET.fromstring(request)
    require(envelope.tag == f"{{{SOAP}}}Envelope", "the envelope")
    found = parts(envelope, SOAP, "Header Body")
    headers = parts(found.get("Header", []), XMLA, "BeginSession Session EndSession")
    ((method, call),) = parts(found["Body"], XMLA, "Execute Discover").items()
    require(action == f'"{XMLA}:{method}"', "SOAPAction")
    header, session = "", None
    if "BeginSession" in headers:
        name = f"session<{len(SESSIONS)}"
        SESSIONS[name] = Session()
        header = f'<Session xmlns="{XMLA}" SessionId={quoteattr(name)}/>'
        log("BeginSession")
    elif "Session" in headers:
        session = SESSIONS[headers["Session"].get("SessionId")]
    elif "EndSession" in headers:
        del SESSIONS[headers["EndSession"].get("SessionId")]
        log("EndSession")
    try:
        result = execute(call, session) if method == "Execute" else discover(call)
    except Failure as failure:
        error = f'<Error ErrorCode="3238002695" Description={quoteattr(str(failure))} Source="Mock"/>'
        result = empty(f'<Exception xmlns="{XMLA}:exception"/>' + messages(error))
    return header, f'<{method}Response xmlns="{XMLA}"><return>{result}</return></{method}Response>'


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers["Authorization"] != LOGIN:
            return self.send(401, "<html>Access is denied</html>")
        if self.path != "/olap/msmdpump.dll":
            return self.send(200, "<html><body>Welcome</body></html>")
        try:
            require(self.headers["Content-Type"].startswith("text/xml"), "Content-Type")
            status, (header, body) = 200, answer(request, self.headers["SOAPAction"])
        except (Fault, KeyError, ValueError, ET.ParseError) as fault:
            status, header = 500, ""
            body = f"<soap:Fault><faultcode>XMLAnalysisError</faultcode><faultstring>{escape(str(fault))}</faultstring></soap:Fault>"
        text = f'<soap:Envelope xmlns:soap="{SOAP}"><soap:Header>{header}</soap:Header><soap:Body>{body}</soap:Body></soap:Envelope>'
        return self.send(status, text[:-40] if b"mock cut" in request else text)

    def send(self, status, text):
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/xml")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
