"""Made-up keys and tokens, which open nothing."""

import base64
import random
import string
import textwrap


def letters(count, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(count).choices(alphabet, k=count))


def body(size=600):
    return textwrap.wrap(base64.b64encode(random.Random(size).randbytes(size)).decode(), 64)


def pem(label="RSA PRIVATE KEY", size=600, headers=()):
    return "\n".join([f"-----BEGIN {label}-----", *headers, *body(size), f"-----END {label}-----"]) + "\n"


def leaked(text, lines=None):
    """The pieces of a key that a text still has."""
    pieces = (piece for line in lines or body() for piece in textwrap.wrap(line, 8) if len(piece) == 8)
    return [piece for piece in pieces if piece in text.replace("\\", "")]
