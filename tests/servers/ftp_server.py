"""An FTP server for the tests: ftp_server.py PORT FOLDER [OPTIONS]

It serves FOLDER/files to the user `etl` with the password `open sesame`, and read-only to `anonymous`.
"""

import argparse
import os
import socket
from pathlib import Path

from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler, TLS_FTPHandler
from pyftpdlib.servers import FTPServer

parser = argparse.ArgumentParser()
parser.add_argument("port", type=int)
parser.add_argument("folder", type=Path)
parser.add_argument("--tls", metavar="PEM", help="demand TLS, with this certificate and key")
parser.add_argument("--implicit", action="store_true", help="speak TLS from the start")
parser.add_argument("--without", metavar="COMMAND", nargs="*", default=[])
parser.add_argument("--no-replace", action="store_true", help="refuse to rename onto a file")
parser.add_argument("--masquerade", action="store_true", help="give a wrong address in passive replies")
parser.add_argument("--cut", action="store_true", help="break off each transfer after 100,000 bytes")
options = parser.parse_args()
Base = TLS_FTPHandler if options.tls else FTPHandler
CUT_AFTER = 100_000


class Data(Base.dtp_handler):
    def use_sendfile(self):
        return False

    def send(self, data):
        if options.cut and self.tot_bytes_sent > CUT_AFTER:
            self.discard_buffers()
            self.handle_close()
            return 0
        return super().send(data)

    def recv(self, size):
        if options.cut and self.tot_bytes_received > CUT_AFTER:
            self.cmd_channel.close()
            return b""
        return super().recv(size)


class Handler(Base):
    authorizer = DummyAuthorizer()
    auth_failed_timeout = 0
    certfile = options.tls
    tls_control_required = tls_data_required = bool(options.tls)
    dtp_handler = Data

    def handle(self):
        if options.implicit:
            self.secure_connection(self.ssl_context)
        else:
            super().handle()

    def handle_ssl_established(self):
        if options.implicit:
            super().handle()

    def respond(self, reply, *arguments, **named):
        if options.masquerade and reply.startswith("227"):
            # The wrong address is held by this server too, and refuses whoever tries it.
            high, low = reply.rstrip(").").split(",")[-2:]
            self.decoy = socket.socket()
            self.decoy.bind(("127.0.0.2", int(high) * 256 + int(low)))
            reply = reply.replace("127,0,0,1,", "127,0,0,2,")
        super().respond(reply, *arguments, **named)

    def ftp_RNTO(self, path):
        if options.no_replace and os.path.exists(path):
            self._rnfr = None
            return self.respond("550 Cannot create a file when that file already exists.")
        return super().ftp_RNTO(path)


files = options.folder / "files"
files.mkdir(parents=True, exist_ok=True)
Handler.proto_cmds = {name: about for name, about in Base.proto_cmds.items() if name not in options.without}
Handler.authorizer.add_user("etl", "open sesame", str(files), perm="elradfmw")
Handler.authorizer.add_anonymous(str(files))
FTPServer(("127.0.0.1", options.port), Handler).serve_forever()
