"""Imported by a running guest, as is what it uses."""

import email

TEXT = email.message_from_string("Subject: café")["Subject"].encode("mac_roman")
