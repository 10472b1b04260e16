"""Serves the current folder on a free port of 127.0.0.1, which it prints, and logs each request to requests.log.

Files in the folder make it misbehave: 'cut' holds the number of bytes after which each reply breaks off, 'down'
the offset from which it answers 503, and with 'no-ranges' it always starts at the beginning.
HEAD answers as the Hugging Face hub does, and with a file 'token' only to those who give that.
"""

import hashlib
import http.server
import pathlib


def setting(name):
    path = pathlib.Path(name)
    return int(path.read_text()) if path.exists() else None


class Handler(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        path, token = pathlib.Path(self.path.lstrip("/")), pathlib.Path("token")
        if token.exists() and self.headers.get("Authorization") != "Bearer " + token.read_text().strip():
            return self.send_error(401)
        if not path.is_file():
            return self.send_error(404)
        body = path.read_bytes()
        digest = hashlib.sha1(b"blob %d\0" % len(body) + body) if path.suffix == ".json" else hashlib.sha256(body)
        self.send_response(200)
        self.send_header("X-Repo-Commit", "c" * 40)
        self.send_header("ETag", f'"{digest.hexdigest()}"')
        self.send_header("Content-Length", len(body))
        self.end_headers()

    def do_GET(self):
        start = int(self.headers.get("Range", "bytes=0-")[len("bytes=") : -1])
        with open("requests.log", "a") as log:
            print(self.path, start, file=log)
        path = pathlib.Path(self.path.lstrip("/"))
        if not path.is_file():
            return self.send_error(404)
        if setting("down") is not None and start >= setting("down"):
            return self.send_error(503)
        if pathlib.Path("no-ranges").exists():
            start = 0
        body = path.read_bytes()
        if start >= len(body):
            return self.send_error(416)
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        self.send_header("Content-Length", len(body) - start)
        self.end_headers()
        self.wfile.write(body[start:][: setting("cut")])


server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
