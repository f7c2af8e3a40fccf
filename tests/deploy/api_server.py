"""A real kube-apiserver on etcd. It checks and stores objects, and nothing acts on them."""

import json
import secrets
import ssl
import urllib.request

from chart import CHART, by_name
from processes import Processes, fetch, free_port, run

KINDS = {
    "v1": ["secrets", "configmaps", "services", "persistentvolumeclaims"],
    "apps/v1": ["deployments", "statefulsets"],
    "autoscaling/v2": ["horizontalpodautoscalers"],
    "networking.k8s.io/v1": ["ingresses", "networkpolicies"],
    "policy/v1": ["poddisruptionbudgets"],
    "keda.sh/v1alpha1": ["scaledobjects"],
    "monitoring.coreos.com/v1": ["servicemonitors", "prometheusrules"],
}


class ApiServer(Processes):
    def start(self):
        etcd, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        urls = [f"--listen-client-urls={etcd}", f"--advertise-client-urls={etcd}", f"--listen-peer-urls={peer}"]
        self.spawn("etcd", ["etcd", "--data-dir=etcd", *urls], cwd=self.folder)
        port, self.token = free_port(), secrets.token_hex()
        self.url, self.certificate = f"https://127.0.0.1:{port}", self.folder / "apiserver.crt"
        (self.folder / "tokens").write_text(f"{self.token},tester,1,system:masters\n")
        run("openssl", "genrsa", "-out", self.folder / "key", "2048")
        flags = {
            "etcd-servers": etcd,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "endpoint-reconciler-type": "none",
            "secure-port": port,
            "cert-dir": ".",
            "token-auth-file": "tokens",
            "service-account-issuer": self.url,
            "service-account-key-file": "key",
            "service-account-signing-key-file": "key",
            "service-cluster-ip-range": "10.96.0.0/16",
        }
        command = ["kube-apiserver", *(f"--{flag}={value}" for flag, value in flags.items())]
        self.spawn("kube-apiserver", command, cwd=self.folder)
        self.wait_for("its certificate", (self.folder / "apiserver.key").exists)
        self.wait_for("kube-apiserver", lambda: self.call("/readyz")[0] == 200)

    def call(self, path, body=None, method=None):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        request = urllib.request.Request(self.url + path, body and json.dumps(body).encode(), headers, method=method)
        return fetch(request, ssl.create_default_context(cafile=self.certificate))

    def create(self, path, body):
        status, text = self.call(path, body)
        assert status == 201, text

    def define(self, group, version, kind, required):
        """A custom resource that takes any spec with these keys."""
        spec = {"type": "object", "required": required, "x-kubernetes-preserve-unknown-fields": True}
        schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
        plural, versions = f"{kind.lower()}s", [{"name": version, "served": True, "storage": True, "schema": schema}]
        names = {"kind": kind, "plural": plural}
        definition = {"group": group, "scope": "Namespaced", "names": names, "versions": versions}
        path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
        self.create(path, {"metadata": {"name": f"{plural}.{group}"}, "spec": definition})
        self.wait_for(kind, lambda: self.call(f"/apis/{group}/{version}/{plural}")[0] == 200)

    def add_restricted_namespace(self, name):
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        self.create("/api/v1/namespaces", {"metadata": {"name": name, "labels": labels}})
        self.create(f"/api/v1/namespaces/{name}/serviceaccounts", {"metadata": {"name": "default"}})

    def objects(self, namespace):
        found = []
        for version, plurals in KINDS.items():
            for plural in plurals:
                path = f"/{'api' if version == 'v1' else 'apis'}/{version}/namespaces/{namespace}/{plural}"
                listed = json.loads(self.call(path)[1])
                found += [it | {"kind": listed["kind"].removesuffix("List")} for it in listed["items"]]
        return by_name(found)

    def helm(self, namespace, *args, **options):
        login = {"apiserver": self.url, "token": self.token, "ca-file": self.certificate}
        flags = [f"--kube-{flag}={value}" for flag, value in login.items()]
        own = ["env", "KUBECONFIG=/dev/null", f"KUBECACHEDIR={self.folder}/cache"]
        return run(*own, "helm", f"--namespace={namespace}", "--qps=1000", *flags, *args, **options)

    def deploy(self, namespace, release, **values):
        self.helm(namespace, "upgrade", "--install", release, CHART, "--values=-", input=json.dumps(values))
        return self.objects(namespace)
