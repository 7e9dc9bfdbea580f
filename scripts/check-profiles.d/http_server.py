#!/usr/bin/env python3
"""A scripted HTTP server on loopback.

usage: http_server.py PORT

The path prefix selects the response for every method:

    /status/N   HTTP status N
    /reset      a TCP reset
    /hang       no response until the client disconnects

Other paths are served from the current directory. If the file NAME.http exists, it is sent verbatim
as the complete response for the path NAME.
"""

import re
import socket
import struct
import sys
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class ScriptedRequestHandler(SimpleHTTPRequestHandler):
    def handle_request(self) -> None:
        # Read the request body, because closing a socket with unread data sends a TCP reset.
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        response_file = Path(self.translate_path(self.path).rstrip("/") + ".http")
        if status_match := re.match(r"/status/(\d{3})", self.path):
            self.send_response(int(status_match[1]))
            self.send_header("Content-Length", "0")
            self.end_headers()
        elif self.path.startswith("/reset"):
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
        elif self.path.startswith("/hang"):
            self.rfile.read()
        elif response_file.is_file():
            self.wfile.write(response_file.read_bytes())
        elif self.command == "HEAD":
            super().do_HEAD()
        else:
            super().do_GET()

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = handle_request


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), ScriptedRequestHandler).serve_forever()
