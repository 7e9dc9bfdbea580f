"""Serves three HTTP requests on loopback: status 503, a truncated body, then the complete body.

Prints the server's URL and the SHA-256 digest of the complete body at start-up.
"""

import hashlib
import socket

BODY = b"".join(b"line %d\n" % number for number in range(100_000))
HEADERS = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % len(BODY)
RESPONSES = [b"HTTP/1.1 503 Unavailable\r\nContent-Length: 0\r\n\r\n", HEADERS + BODY[: len(BODY) // 2], HEADERS + BODY]

with socket.create_server(("127.0.0.1", 0)) as server:
    server.settimeout(30)
    print(f"http://127.0.0.1:{server.getsockname()[1]}/", hashlib.sha256(BODY).hexdigest(), flush=True)
    for response in RESPONSES:
        with server.accept()[0] as client:
            client.recv(65536)
            client.sendall(response)
