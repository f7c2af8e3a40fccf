"""The chart's objects, and its pods as a kubelet would start them."""

import base64
import json
import re
import socket

import yaml
from containers import Container, Engine
from processes import ROOT, run

CHART = ROOT / "helm/rowcall"
SHARED_FILES = {"accessMode": "ReadWriteMany"}
MONITORING = {"serviceMonitor": True, "alerts": True, "dashboard": True}


def by_name(objects):
    return {f"{it['kind']}/{it['metadata']['name']}": it for it in objects if it}


def render(**values):
    text = run("helm", "template", "rowcall", CHART, "--namespace=batch", "--values=-", input=json.dumps(values))
    return by_name(yaml.safe_load_all(text))


def workloads(objects):
    return [it for it in objects.values() if it["kind"] in ("Deployment", "StatefulSet")]


def port_number(container, port):
    return next(it["containerPort"] for it in container.spec["ports"] if port in (it["name"], it["containerPort"]))


class Pods(Engine):
    def install(self, objects, secrets=None):
        """Starts nothing. `secrets` are those that the chart does not make."""
        self.objects, self.secrets = objects, dict(secrets or {})
        for it in objects.values():
            name = it["metadata"]["name"]
            if it["kind"] == "Secret":
                self.secrets[name] = {key: base64.b64decode(value).decode() for key, value in it["data"].items()}
            elif it["kind"] == "ConfigMap":
                for file, text in it["data"].items():
                    (self.volume(name) / file).write_text(text)
        self.pods = {}
        for workload in workloads(objects):
            template, count = workload["spec"]["template"], workload["spec"].get("replicas", 1)
            component = template["metadata"]["labels"]["app.kubernetes.io/component"]
            (spec,) = template["spec"]["containers"]
            self.pods[component] = [self.container(f"{component}-{n}", template, spec) for n in range(count)]
            self.add_routes(template["metadata"]["labels"], self.pods[component][0])

    def add_routes(self, labels, container):
        for it in self.objects.values():
            if it["kind"] == "Service" and it["spec"]["selector"].items() <= labels.items():
                for port in it["spec"]["ports"]:
                    for host in (it["metadata"]["name"], it["metadata"]["name"] + ".batch.svc"):
                        target = port_number(container, port["targetPort"])
                        self.routes[f"{host}:{port['port']}"] = (container.name, target)

    def container(self, name, template, spec):
        variables = {}

        def expand(text):
            return re.sub(r"\$\((\w+)\)", lambda found: variables[found[1]], text)

        for source in spec.get("envFrom") or []:
            variables |= self.secrets[source["secretRef"]["name"]]
        for it in spec.get("env", []):
            secret = it.get("valueFrom", {}).get("secretKeyRef")
            variables[it["name"]] = self.secrets[secret["name"]][secret["key"]] if secret else expand(it["value"])
        shared = {
            it["name"]: it.get("configMap", {}).get("name") or it.get("persistentVolumeClaim", {}).get("claimName")
            for it in template["spec"].get("volumes", [])
        }
        mounts = {
            it["mountPath"]: shared.get(it["name"]) or f"{name}-{it['name']}" for it in spec.get("volumeMounts", [])
        }
        args = [expand(arg) for arg in [*spec.get("command", []), *spec.get("args", [])]]
        ports = [it["containerPort"] for it in spec.get("ports", [])]
        return Container(name, spec["image"], args, variables, mounts, ports, spec | {"pod": template})

    def start_all(self, *components):
        """Starts their pods together, and waits until they pass their probes."""
        containers = [container for component in components for container in self.pods[component]]
        for container in containers:
            for spec in container.spec["pod"]["spec"].get("initContainers", []):
                first = self.container(container.name, container.spec["pod"], spec)
                assert self.succeeds(first, first.args)
            self.start(container)
        for container in containers:
            for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
                if probe in container.spec:
                    self.wait_for(f"{container.name}'s {probe}", lambda it=container, key=probe: self.passes(it, key))

    def passes(self, container, kind):
        probe = container.spec[kind]
        if get := probe.get("httpGet"):
            return self.answers(container, port_number(container, get["port"]), get["path"])
        if tcp := probe.get("tcpSocket"):
            with socket.socket() as client:
                port = self.ports[container.name, port_number(container, tcp["port"])]
                return client.connect_ex(("127.0.0.1", port)) == 0
        return self.succeeds(container, probe["exec"]["command"])
