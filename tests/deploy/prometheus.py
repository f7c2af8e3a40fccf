"""A real Prometheus, which scrapes some processes as it would pods of the namespace `batch`."""

import json
import urllib.parse

from processes import ROOT, fetch, free_port


class Prometheus:
    def __init__(self, processes, urls):
        targets = {"targets": [url.removeprefix("http://") for url in urls], "labels": {"namespace": "batch"}}
        config = {
            "global": {"scrape_interval": "1s"},
            "rule_files": [str(ROOT / "deploy/alerts.yaml")],
            "scrape_configs": [{"job_name": "rowcall", "static_configs": [targets]}],
        }
        (processes.folder / "prometheus.yml").write_text(json.dumps(config))
        self.address = f"127.0.0.1:{free_port()}"
        flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=series", f"--web.listen-address={self.address}"]
        processes.spawn("prometheus", ["prometheus", *flags], cwd=processes.folder)
        processes.wait_for("Prometheus", lambda: fetch(f"http://{self.address}/-/ready")[0] == 200)

    def series(self, query):
        """The labels of each one that the query gives now."""
        status, text = fetch(f"http://{self.address}/api/v1/query?{urllib.parse.urlencode({'query': query})}")
        assert status == 200, f"{query}: {text}"
        return [it["metric"] for it in json.loads(text)["data"]["result"]]
