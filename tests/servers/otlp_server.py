"""An OTLP/HTTP receiver for the tests: otlp_server.py PORT FOLDER [OPTIONS]

It parses each request into the official protobuf messages, and answers 400 to one that does not fit or has a field
they lack. What the messages then hold goes to FOLDER/traces.jsonl and FOLDER/logs.jsonl, a line for each request.
"""

import argparse
import base64
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from google.protobuf import json_format
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

parser = argparse.ArgumentParser()
parser.add_argument("port", type=int)
parser.add_argument("folder", type=Path)
parser.add_argument("--busy", type=int, default=0, help="answer this many requests with 503 first")
parser.add_argument("--no-logs", action="store_true", help="answer 404 to logs")
parser.add_argument("--reject", action="store_true", help="report each request as a partial success")
options = parser.parse_args()

ID_BYTES = {"traceId": 16, "spanId": 8, "parentSpanId": 8}
SIGNALS = {"/v1/traces": ("traces", ExportTraceServiceRequest), "/v1/logs": ("logs", ExportLogsServiceRequest)}


def from_otlp(fields):
    """Checks where OTLP's JSON differs from protobuf's, and turns it into that."""
    for key, value in fields.items():
        if "_" in key or (key in ("kind", "code", "severityNumber") and not isinstance(value, int)):
            raise ValueError(f"{key} is not as OTLP spells it")
        if key in ID_BYTES:
            raw = bytes.fromhex(value)
            if len(raw) != ID_BYTES[key] or not any(raw):
                raise ValueError(f"{key} is not a valid id")
            fields[key] = base64.b64encode(raw).decode()
    return fields


def with_hex_ids(fields):
    return {key: base64.b64decode(value).hex() if key in ID_BYTES else value for key, value in fields.items()}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self, status, content):
        body = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        signal, request = SIGNALS.get(self.path, (None, None))
        if options.busy > 0:
            options.busy -= 1
            return self.answer(503, {"message": "busy"})
        if not signal or (signal == "logs" and options.no_logs):
            return self.answer(404, {"message": "no such signal"})
        if self.headers["Content-Type"] != "application/json":
            return self.answer(415, {"message": "not JSON"})
        try:
            parsed = json_format.ParseDict(json.loads(body, object_hook=from_otlp), request())
        except (ValueError, json_format.ParseError) as error:
            return self.answer(400, {"message": str(error)})
        with open(options.folder / f"{signal}.jsonl", "a") as file:
            print(json.dumps(json.loads(json_format.MessageToJson(parsed), object_hook=with_hex_ids)), file=file)
        count = "rejectedSpans" if signal == "traces" else "rejectedLogRecords"
        self.answer(200, {"partialSuccess": {count: "1", "errorMessage": "too old"}} if options.reject else {})


ThreadingHTTPServer(("127.0.0.1", options.port), Handler).serve_forever()
