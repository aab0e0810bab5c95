"""Prints, as JSON, what Python's strict parser finds in a mail that smtp_server.py has recorded: read_mail.py FILE"""

import json
import sys
from email import message_from_bytes, policy
from pathlib import Path

mail = message_from_bytes(Path(sys.argv[1]).read_bytes(), policy=policy.strict)
body = mail.get_body()
found = {
    "names": sorted(mail.keys()),
    "headers": {name: str(value) for name, value in mail.items()},
    "defects": [repr(defect) for part in mail.walk() for value in part.values() for defect in value.defects],
    "seconds": mail["Date"].datetime.timestamp(),
    "type": body.get_content_type(),
    "body": body.get_content(),
    "attachments": [
        [part.get_filename(), part.get_content_type(), list(part.get_payload(decode=True))]
        for part in mail.iter_attachments()
    ],
}
for name in ("From", "To", "Cc", "Reply-To"):
    found[name] = [[one.display_name, one.addr_spec] for one in mail[name].addresses] if name in mail else None
json.dump(found, sys.stdout)
