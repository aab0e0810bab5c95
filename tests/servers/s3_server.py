"""An S3 server for the tests: s3_server.py PORT FOLDER [OPTIONS]

This is moto with one bucket, `data`, which starts with the files in FOLDER/files and is written back there after each
change. FOLDER/uploads then holds the numbers of multipart uploads begun and still open.

In front of moto, which checks no signatures, they are checked against the key `test-key`, the secret `open sesame`
and the optional session token `test-token`. Anyone may read what is under `public/`. Listings have two keys a page.
A key with `cut` in it has its transfers broken off, apart from a first part, and one with `busy` gets 503 at first.
"""

import argparse
import hashlib
import hmac
import re
import shutil
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlencode

from moto.core import DEFAULT_ACCOUNT_ID
from moto.moto_server.werkzeug_app import create_backend_app
from moto.s3.models import s3_backends
from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

parser = argparse.ArgumentParser()
parser.add_argument("port", type=int)
parser.add_argument("folder", type=Path)
parser.add_argument("--tls", metavar="PEM", help="the server's certificate and key")
options = parser.parse_args()
files = options.folder / "files"
moto = create_backend_app("s3")
backend = s3_backends[DEFAULT_ACCOUNT_ID]["aws"]
bucket = backend.create_bucket("data", "us-east-1")
uploads_begun = set()
was_busy = set()


def signature(request, query):
    scope = query["X-Amz-Credential"].partition("/")[2]
    signed = urlencode(sorted(pair for pair in query.items() if pair[0] != "X-Amz-Signature"), quote_via=quote)
    canonical = f"{request.method}\n{quote(request.path)}\n{signed}\nhost:{request.host}\n\nhost\nUNSIGNED-PAYLOAD"
    text = f"AWS4-HMAC-SHA256\n{query['X-Amz-Date']}\n{scope}\n{hashlib.sha256(canonical.encode()).hexdigest()}"
    key = b"AWS4open sesame"
    for part in [*scope.split("/"), text]:
        key = hmac.digest(key, part.encode(), "sha256")
    return key.hex()


def objection(request, query):
    if "X-Amz-Signature" not in query:
        public = request.method in ("GET", "HEAD") and "public/" in request.path + query.get("prefix", "")
        return None if public else (403, "AccessDenied")
    if not query["X-Amz-Credential"].startswith("test-key/"):
        return 403, "InvalidAccessKeyId"
    if query["X-Amz-Signature"] != signature(request, query):
        return 403, "SignatureDoesNotMatch"
    if query.get("X-Amz-Security-Token", "test-token") != "test-token":
        return 400, "InvalidToken"
    if "busy" in request.path and (request.method, request.path) not in was_busy:
        was_busy.add((request.method, request.path))
        return 503, "SlowDown"
    return None


def write_back():
    shutil.rmtree(files, ignore_errors=True)
    files.mkdir()
    for name in list(bucket.keys):
        (files / name.rpartition("/")[0]).mkdir(parents=True, exist_ok=True)
        if not name.endswith("/"):
            (files / name).write_bytes(bucket.keys[name].value)
    uploads_begun.update(bucket.multiparts)
    (options.folder / "uploads").write_text(f"{len(uploads_begun)} begun, {len(bucket.multiparts)} open")


@Request.application
def serve(request):
    query = dict(parse_qsl(request.query_string.decode(), keep_blank_values=True))
    if refused := objection(request, query):
        request.get_data()
        # Amazon's refusals repeat the query too.
        detail = f"<Code>{refused[1]}</Code><CanonicalRequest>{urlencode(query)}</CanonicalRequest>"
        return Response(f"<Error>{detail}</Error>", refused[0])
    cut = "cut" in request.path and query.get("partNumber") != "1"
    if cut and request.method == "PUT":
        request.stream.read((request.content_length + 1) // 2)
        request.environ["werkzeug.socket"].shutdown(2)
        return Response(status=500)
    # Without its signature, moto would take the request for an anonymous one.
    request.environ["HTTP_AUTHORIZATION"] = "AWS4-HMAC-SHA256 Credential=test-key/20200101/us-east-1/s3/aws4_request"
    request.environ["QUERY_STRING"] = re.sub(r"max-keys=\d\d+", "max-keys=2", request.environ["QUERY_STRING"])
    response = Response.from_app(moto, request.environ, buffered=True)
    if request.method not in ("GET", "HEAD"):
        write_back()
    if cut and request.method == "GET":
        response.response = [response.data[: len(response.data) // 2]]
    return response


for path in files.rglob("*"):
    if path.is_file():
        backend.put_object("data", str(path.relative_to(files)), path.read_bytes())
tls = options.tls and (options.tls, options.tls)
make_server("127.0.0.1", options.port, serve, threaded=True, ssl_context=tls).serve_forever()
