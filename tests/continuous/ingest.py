"""A stand-in for Pyroscope, on loopback. Usage: ingest.py ANSWER...

It gives each request the next answer, which is a status or `never`, and then repeats the last. It prints its
port, and keeps what it accepts in N.json and N.pprof. With a file named key.pem, it speaks TLS.
"""
import http.server
import itertools
import json
import pathlib
import ssl
import sys
import threading
import urllib.parse

answers = itertools.chain(sys.argv[1:], itertools.repeat(sys.argv[-1]))
numbers = itertools.count(1)


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        answer = next(answers)
        if answer == "never":
            threading.Event().wait()
        if answer == "200":
            number, url = next(numbers), urllib.parse.urlsplit(self.path)
            request = {"path": url.path, **dict(urllib.parse.parse_qsl(url.query)), **self.headers}
            pathlib.Path(f"{number}.pprof").write_bytes(body)
            pathlib.Path(f"{number}.json").write_text(json.dumps(request))
        self.send_response(int(answer))
        self.end_headers()


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
if pathlib.Path("key.pem").exists():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")
    server.socket = context.wrap_socket(server.socket, server_side=True)
print(server.server_port, flush=True)
server.serve_forever()
