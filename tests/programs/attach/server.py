"""An HTTP server on a socket in this folder, which also obeys its input; see service.c."""

import http.server
import socketserver
import sys
import threading


def leaf():
    return 1


def handle_request(leaves):
    return sum([leaf() for _ in range(leaves)])


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"%d" % handle_request(int(self.path[1:])))

    def log_message(self, *arguments):
        pass


def worker(requests, answers):
    while True:
        requests.acquire()
        handle_request(2)
        answers.release()


def hooks():
    monitoring = getattr(sys, "monitoring", None)
    return sys.getprofile(), monitoring and [tool for tool in range(6) if monitoring.get_tool(tool)]


def serve():
    requests, answers = threading.Semaphore(0), threading.Semaphore(0)
    server = socketserver.ThreadingUnixStreamServer("http.sock", Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    threading.Thread(target=worker, args=(requests, answers), name="older", daemon=True).start()
    print("ready", flush=True)
    for line in sys.stdin:
        if line == "older\n":
            requests.release()
            print(answers.acquire(), flush=True)
        else:
            print(hooks() if line == "hooks\n" else handle_request(int(line)), flush=True)


serve()
print("ok")
