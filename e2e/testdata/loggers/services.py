"""Runs a command beside a real MLflow server and a stand-in for W&B's, both on loopback, and prints what they were sent."""

import gzip
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from wsgiref.simple_server import make_server

os.environ["_MLFLOW_SERVER_FILE_STORE"] = os.environ["_MLFLOW_SERVER_ARTIFACT_ROOT"] = os.path.join(sys.argv[1], "store")
import mlflow
from mlflow.server import app

history = []


class WandB(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = json.loads(gzip.decompress(body) if self.headers.get("Content-Encoding") == "gzip" else body)
        history.extend(request.get("files", {}).get("wandb-history.jsonl", {}).get("content", []))
        data = {"viewer": {"id": "1", "entity": "me", "username": "me", "flags": "{}", "teams": {"edges": []}}, "serverInfo": {"features": []}}
        if "upsertBucket" in request.get("query", ""):
            project = {"id": "1", "name": "p", "entity": {"id": "1", "name": "me"}}
            data = {"upsertBucket": {"bucket": {"id": "1", "name": request["variables"].get("name"), "displayName": "run", "project": project}, "inserted": True}}
        if "createRunFiles" in request.get("query", ""):
            data = {"createRunFiles": {"runID": "1", "uploadHeaders": [], "files": []}}
        answer = json.dumps({"data": data}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)


servers = ThreadingHTTPServer(("127.0.0.1", 0), WandB), make_server("127.0.0.1", 0, app)
for server in servers:
    threading.Thread(target=server.serve_forever, daemon=True).start()
wandb_url, mlflow_url = (f"http://127.0.0.1:{server.server_port}" for server in servers)
netrc = os.path.join(os.environ["HOME"], ".netrc")
with open(netrc, "w") as file:  # as `wandb login` leaves it
    file.write(f"machine {wandb_url[7:]}\n  login user\n  password {'a' * 40}\n")
os.chmod(netrc, 0o600)
subprocess.run(sys.argv[2:], env=os.environ | {"WANDB_BASE_URL": wandb_url, "MLFLOW_TRACKING_URI": mlflow_url}, check=True, stdout=sys.stderr)
client = mlflow.MlflowClient(mlflow_url)
print("W&B:", [row["loss"] for row in map(json.loads, history)])
print("MLflow:", [metric.value for metric in client.get_metric_history(client.search_runs(["0"])[0].info.run_id, "loss")])
