"""A grading service for http.toml to ask: `python service.py [PORT]`."""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support_judge import rate


class Grading(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = rate(request["ticket"]["question"], request["answer"])
        digit = re.match(r"[1-5]\b", reply)
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"result": {"stars": digit and int(digit[0]), "why": reply}}).encode())


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8400), Grading)
    print(f"http://127.0.0.1:{server.server_port}/grade", flush=True)
    server.serve_forever()
