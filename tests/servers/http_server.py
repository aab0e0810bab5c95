"""An HTTP server for the tests: http_server.py PORT FOLDER [OPTIONS]

Request N, from 1, is recorded as FOLDER/request-N.json ({method, target, headers}, with header names in lower case)
and FOLDER/request-N.body. GET, HEAD, PUT and DELETE work on the files in FOLDER/files, except at these paths:

  /echo                answers any method with the request's body and content type
  /status/CODE         answers with that status and the body "status CODE"
  /redirect?to=URL     answers 302; without `to`, it leads to itself
  /bytes/N             sends N bytes without announcing their number
  /cut/PATH            moves half of the file, in either direction, and hangs up
  /slow/PATH           sends the file in eight pieces, a quarter of a second apart
  /silent              never answers

It is also a proxy, by CONNECT, to other ports of 127.0.0.1.
"""

import argparse
import base64
import itertools
import json
import select
import socket
import ssl
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

parser = argparse.ArgumentParser()
parser.add_argument("port", type=int)
parser.add_argument("folder", type=Path)
parser.add_argument("--basic", metavar="USER:PASSWORD")
parser.add_argument("--bearer", metavar="TOKEN")
parser.add_argument("--tls", metavar="PEM", help="the server's certificate and key")
parser.add_argument("--client-ca", metavar="PEM", help="demand a client certificate from this authority")
parser.add_argument("--no-head", action="store_true", help="refuse HEAD")
options = parser.parse_args()
files = options.folder.resolve() / "files"
numbers = itertools.count(1)


def authorization():
    if options.basic:
        return "Basic " + base64.b64encode(options.basic.encode()).decode()
    return options.bearer and "Bearer " + options.bearer


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def record(self, body):
        name = options.folder / f"request-{next(numbers)}"
        headers = {key.lower(): ", ".join(self.headers.get_all(key)) for key in self.headers}
        name.with_suffix(".body").write_bytes(body)
        name.with_suffix(".json").write_text(
            json.dumps({"method": self.command, "target": self.path, "headers": headers})
        )

    def start(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def answer(self, status, body=b"", headers=None):
        self.start(status, {"Content-Length": len(body), **(headers or {})})
        if self.command != "HEAD" and status not in (204, 304):
            self.wfile.write(body)

    def serve(self):
        url = urlsplit(self.path)
        route, _, rest = unquote(url.path)[1:].partition("/")
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length // 2 if route == "cut" else length)
        self.record(body)
        if len(body) < length:
            self.close_connection = True
        elif authorization() and self.headers.get("Authorization") != authorization():
            self.answer(401, b"who are you?", {"WWW-Authenticate": authorization().split()[0]})
        elif self.command == "HEAD" and options.no_head:
            self.answer(405)
        elif route == "echo":
            self.answer(200, body, {"Content-Type": self.headers.get("Content-Type", "text/plain")})
        elif route == "status":
            self.answer(int(rest), f"status {rest}".encode())
        elif route == "redirect":
            self.answer(302, headers={"Location": parse_qs(url.query).get("to", [self.path])[0]})
        elif route == "bytes":
            self.start(200, {"Connection": "close"})
            self.wfile.write(b"" if self.command == "HEAD" else b"x" * int(rest))
        elif route == "silent":
            time.sleep(600)
        else:
            path = (files / (rest if route in ("cut", "slow") else f"{route}/{rest}")).resolve()
            self.serve_file(path, route, body) if path.is_relative_to(files) else self.answer(403)

    def serve_file(self, path, route, body):
        if self.command == "PUT":
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(body)
            self.answer(201)
        elif not path.is_file():
            self.answer(404, b"no such file")
        elif self.command == "DELETE":
            path.unlink()
            self.answer(204)
        elif self.command in ("GET", "HEAD"):
            content = path.read_bytes()
            modified = formatdate(path.stat().st_mtime, usegmt=True)
            self.start(200, {"Content-Length": len(content), "Last-Modified": modified})
            if self.command == "GET":
                self.send_content(content, route)
        else:
            self.answer(405)

    def send_content(self, content, route):
        if route == "cut":
            self.wfile.write(content[: len(content) // 2])
            self.close_connection = True
        elif route == "slow":
            for piece in range(8):
                time.sleep(0.25)
                self.wfile.write(content[len(content) * piece // 8 : len(content) * (piece + 1) // 8])
        else:
            self.wfile.write(content)

    do_GET = do_HEAD = do_PUT = do_POST = do_PATCH = do_DELETE = do_OPTIONS = serve

    def do_CONNECT(self):
        self.record(b"")
        self.close_connection = True
        with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as far:
            self.start(200, {})
            other = {far: self.connection, self.connection: far}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


files.mkdir(parents=True, exist_ok=True)
server = ThreadingHTTPServer(("127.0.0.1", options.port), Handler)
if options.tls:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(options.tls)
    if options.client_ca:
        context.load_verify_locations(options.client_ca)
        context.verify_mode = ssl.CERT_REQUIRED
    server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
server.serve_forever()
