#!/usr/bin/env python3
"""A scripted HTTPS server on loopback that mocks the APIs of AWS, GitHub and Kubernetes.

usage: api_server.py PORT

Writes its certificate to cert.pem in the current directory. The file `response` in that directory
contains an HTTP status, a space and a body. It defines the response to every request except
Kubernetes API discovery.
"""

import json
import ssl
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

POD_RESOURCE = {"name": "pods", "namespaced": True, "kind": "Pod", "verbs": ["create", "delete", "get"]}
DISCOVERY_DOCUMENTS: dict[str, object] = {
    "/api": {"kind": "APIVersions", "versions": ["v1"]},
    "/apis": {"kind": "APIGroupList", "groups": []},
    "/api/v1": {"kind": "APIResourceList", "groupVersion": "v1", "resources": [POD_RESOURCE]},
}


class ApiRequestHandler(BaseHTTPRequestHandler):
    def handle_request(self) -> None:
        # Read the request body, because closing a socket with unread data sends a TCP reset.
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if document := DISCOVERY_DOCUMENTS.get(self.path.partition("?")[0]):
            status, body = "200", json.dumps(document)
        else:
            status, _, body = Path("response").read_text().strip().partition(" ")
        self.send_response(int(status))
        self.send_header("Content-Type", "application/json" if body.startswith("{") else "text/plain")
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body.encode())

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = handle_request


def create_self_signed_context() -> ssl.SSLContext:
    command = (
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem"
        " -subj /CN=example -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(command.split(), check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")
    return context


if __name__ == "__main__":
    tls_context = create_self_signed_context()
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), ApiRequestHandler)
    server.socket = tls_context.wrap_socket(server.socket, server_side=True)
    server.serve_forever()
