"""An SMTP server for the tests: smtp_server.py PORT FOLDER [OPTIONS]

Mail N, from 1, is recorded as FOLDER/mail-N.eml and FOLDER/mail-N.json ({from, to, user, tls}). A recipient whose
address starts with `refused` is refused, and mail from `cut@…` is met by hanging up.
"""

import argparse
import asyncio
import base64
import itertools
import json
import ssl
from pathlib import Path

from aiosmtpd.smtp import SMTP, AuthResult

parser = argparse.ArgumentParser()
parser.add_argument("port", type=int)
parser.add_argument("folder", type=Path)
parser.add_argument("--starttls", metavar="PEM", help="demand STARTTLS, with this certificate and key")
parser.add_argument("--tls", metavar="PEM", help="speak TLS from the start")
parser.add_argument("--login", metavar="USER:SECRET", help="demand this password or XOAUTH2 token")
parser.add_argument("--without", metavar="MECHANISM", action="append", default=[])
options = parser.parse_args()
numbers = itertools.count(1)


def verdict(user, secret):
    return AuthResult(success=f"{user}:{secret}" == options.login, handled=False, auth_data=user)


class Handler:
    async def auth_XOAUTH2(self, server, arguments):
        fields = dict(field.split("=", 1) for field in base64.b64decode(arguments[1]).decode().split("\1") if field)
        result = verdict(fields["user"], fields["auth"].removeprefix("Bearer "))
        if not result.success:
            await server.challenge_auth('{"status":"401"}')
        return result

    async def handle_RCPT(self, server, session, envelope, address, _):
        if address.startswith("refused"):
            return "550 5.1.1 No such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if envelope.mail_from.startswith("cut@"):
            server.transport.abort()
            return "421 Gone"
        name = options.folder / f"mail-{next(numbers)}"
        tls = server.transport.get_extra_info("ssl_object") is not None
        name.with_suffix(".eml").write_bytes(envelope.original_content)
        name.with_suffix(".json").write_text(
            json.dumps({"from": envelope.mail_from, "to": envelope.rcpt_tos, "user": session.auth_data, "tls": tls})
        )
        return "250 OK"


def context(pem):
    if not pem:
        return None
    made = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    made.load_cert_chain(pem)
    return made


def session():
    return SMTP(
        Handler(),
        hostname="localhost",
        enable_SMTPUTF8=True,
        tls_context=context(options.starttls),
        require_starttls=bool(options.starttls),
        auth_required=bool(options.login),
        auth_require_tls=bool(options.starttls),
        auth_exclude_mechanism=options.without,
        authenticator=lambda _server, _session, _envelope, _how, given: verdict(
            given.login.decode(), given.password.decode()
        ),
    )


async def main():
    options.folder.mkdir(parents=True, exist_ok=True)
    loop = asyncio.get_running_loop()
    server = await loop.create_server(session, "127.0.0.1", options.port, ssl=context(options.tls))
    await server.serve_forever()


asyncio.run(main())
