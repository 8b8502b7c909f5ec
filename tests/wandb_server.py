"""Just enough of a W&B server, on loopback, for the real client to create, fill and resume runs."""

import gzip
import json
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class WandbServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.runs = defaultdict(dict)  # id: the fields that the client has set
        self.history = defaultdict(list)  # id: rows
        self.received = b""

    def answer(self, path, body):
        if path.endswith("/file_stream"):
            rows = body.get("files", {}).get("wandb-history.jsonl", {}).get("content", [])
            self.history[path.split("/")[-2]] += map(json.loads, rows)
            return {"exitcode": None, "limits": {}}
        query, given = body.get("query", ""), body.get("variables") or {}
        project = {"id": "p", "name": "dqn-lab", "entity": {"id": "e", "name": "team"}}
        if "upsertBucket" in query:
            name = given.get("name") or given["id"]
            self.runs[name] |= {key: value for key, value in given.items() if value is not None}
            bucket = {
                "id": name,
                "name": name,
                "project": project,
                "historyLineCount": len(self.history[name]),
            }
            return {"data": {"upsertBucket": {"bucket": bucket, "inserted": True}}}
        if "RunResumeStatus" in query:
            return {"data": {"model": project | {"bucket": self._resume_status(given["name"])}}}
        if "createRunFiles" in query:
            files = [{"name": name, "uploadUrl": f"{self.url}/upload"} for name in given["files"]]
            return {"data": {"createRunFiles": {"runID": "r", "uploadHeaders": [], "files": files}}}
        if "viewer" in query:
            return {"data": {"viewer": {"id": "u", "entity": "team", "username": "user", "teams": {"edges": []}}}}
        return {"data": {}}

    def _resume_status(self, name):
        if name not in self.runs:
            return None
        rows = self.history[name]
        return {
            "id": name,
            "name": name,
            "config": self.runs[name].get("config", "{}"),
            "wandbConfig": '{"t": 1}',
            "summaryMetrics": "{}",
            "historyLineCount": len(rows),
            "historyTail": json.dumps([json.dumps(row) for row in rows[-1:]]),
            "eventsLineCount": 0,
            "eventsTail": "[]",
            "logLineCount": 0,
            "tags": [],
        }


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = gzip.decompress(body) if self.headers.get("Content-Encoding") == "gzip" else body
        self.server.received += body
        reply = {} if self.path == "/upload" else self.server.answer(self.path, json.loads(body or "{}"))
        answer = json.dumps(reply).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    do_PUT = do_POST  # noqa: N815

    def log_message(self, *_):
        pass
