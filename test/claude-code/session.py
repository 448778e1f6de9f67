"""Runs one Claude Code session against a scripted model that calls the skill in argv[1], and prints the requests."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

requests = []


def create_events(request):
    has_skill_tool = any(tool["name"] == "Skill" for tool in request.get("tools", []))
    has_answered = any(message["role"] == "assistant" for message in request["messages"])
    if has_skill_tool and not has_answered:
        block = {"type": "tool_use", "id": "toolu_1", "name": "Skill", "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps({"skill": sys.argv[1]})}
        stop = "tool_use"
    else:
        block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}, "end_turn"
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{len(requests)}", "type": "message", "role": "assistant", "content": [], "usage": usage}
    return [
        {"type": "message_start", "message": {**message, "model": request["model"]}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


class ModelHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        if self.path.split("?")[0] != "/v1/messages":
            return self.send_error(404)
        requests.append(json.loads(body))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in create_events(requests[-1]):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())


server = ThreadingHTTPServer(("127.0.0.1", 0), ModelHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
subprocess.run(
    ["claude", "-p", "Use the skill.", "--allowedTools", "Skill", "--output-format", "stream-json", "--verbose"],
    env={**os.environ, "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.server_port}", "ANTHROPIC_API_KEY": "dummy"},
    stdin=subprocess.DEVNULL,
    stdout=sys.stderr,
    check=True,
)
json.dump(requests, sys.stdout)
