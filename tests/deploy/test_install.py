"""The chart, installed and upgraded against a real API server."""

import base64
import copy

import pytest
from api_server import ApiServer
from chart import MONITORING, workloads

CLAIMS = ["PersistentVolumeClaim/rowcall-files", "PersistentVolumeClaim/rowcall-postgres"]


@pytest.fixture(scope="module")
def server():
    with ApiServer() as server:
        server.start()
        server.define("keda.sh", "v1alpha1", "ScaledObject", ["scaleTargetRef", "triggers"])
        server.define("monitoring.coreos.com", "v1", "ServiceMonitor", ["selector", "endpoints"])
        server.define("monitoring.coreos.com", "v1", "PrometheusRule", ["groups"])
        yield server


def try_pod(server, namespace, workload):
    """As the workload's controller would, since Pod Security refuses only pods."""
    pod = copy.deepcopy(workload["spec"]["template"])
    pod["metadata"]["name"] = workload["metadata"]["name"]
    return server.call(f"/api/v1/namespaces/{namespace}/pods", pod)


def check_pods_are_admitted(server, namespace, objects, count):
    replies = [try_pod(server, namespace, workload) for workload in workloads(objects)]
    assert [status for status, _ in replies] == [201] * count, replies


def test_a_bare_install_keeps_its_secrets_and_restarts_only_what_changed(server):
    server.add_restricted_namespace("bare")

    def generations(objects):
        return {it["metadata"]["name"]: it["metadata"]["generation"] for it in workloads(objects)}

    first = server.deploy("bare", "rowcall")
    check_pods_are_admitted(server, "bare", first, 4)
    lax = copy.deepcopy(first["Deployment/rowcall-worker"])
    del lax["spec"]["template"]["spec"]["containers"][0]["securityContext"]
    assert "violates PodSecurity" in try_pod(server, "bare", lax)[1]
    secrets = first["Secret/rowcall"]["data"]
    texts = {base64.b64decode(value).decode() for value in secrets.values()}
    assert [(len(text), text.isalnum()) for text in texts] == [(48, True)] * 3

    assert generations(server.deploy("bare", "rowcall")) == generations(first)
    changed = server.deploy("bare", "rowcall", config="retention_days = 30")
    assert generations(changed) == generations(first) | {"rowcall-coordinator": 2, "rowcall-worker": 2}
    assert changed["Secret/rowcall"]["data"] == secrets

    server.helm("bare", "uninstall", "rowcall")
    left = server.objects("bare")
    assert set(left) == {"Secret/rowcall", *CLAIMS}
    assert [name for name in CLAIMS if "deletionTimestamp" in left[name]["metadata"]] == []
    assert server.deploy("bare", "rowcall")["Secret/rowcall"]["data"] == secrets


def test_an_upgrade_grows_the_volumes(server):
    server.add_restricted_namespace("grow")
    storage = {"metadata": {"name": "disk"}, "provisioner": "disk.example/disk", "allowVolumeExpansion": True}
    server.create("/apis/storage.k8s.io/v1/storageclasses", storage)
    disk = {"storageClass": "disk"}
    first = server.deploy("grow", "rowcall", files=disk, postgres=disk)
    for claim in (first[name] for name in CLAIMS):
        path = f"/api/v1/namespaces/grow/persistentvolumeclaims/{claim['metadata']['name']}/status"
        assert server.call(path, claim | {"status": {"phase": "Bound"}}, "PUT")[0] == 200

    grown = server.deploy("grow", "rowcall", files=disk | {"size": "30Gi"}, postgres=disk | {"size": "100Gi"})
    assert [grown[name]["spec"]["resources"]["requests"]["storage"] for name in CLAIMS] == ["30Gi", "100Gi"]
    assert [it["spec"] for it in workloads(grown)] == [it["spec"] for it in workloads(first)]


def test_an_upgrade_to_every_option_and_back(server):
    server.add_restricted_namespace("full")
    release = "a-release-with-the-longest-name-that-helm-will-accept"
    name = release[:40]
    role = {
        "envSecrets": ["keys"],
        "volumes": [{"name": "ca", "secret": {"secretName": "ca"}}],
        "volumeMounts": [{"name": "ca", "mountPath": "/etc/ca"}],
        "podAnnotations": {"team": "data"},
        "nodeSelector": {"pool": "batch"},
        "tolerations": [{"key": "spot", "operator": "Exists"}],
    }
    values = {
        "image": {"repository": "registry.example/rowcall", "tag": "next", "pullSecrets": ["registry"]},
        "coordinator": role | {"replicas": 3, "serviceAccountAnnotations": {"role": "files"}},
        "worker": role,
        "files": {"s3": "s3://bucket/prefix"},
        "postgres": {"urlSecret": "postgres"},
        "redis": {"urlSecret": "redis"},
        "service": {"type": "LoadBalancer", "port": 443},
        "ingress": {"host": "rowcall.example", "className": "traefik", "tlsSecret": "tls"},
        "networkPolicy": {"apiFrom": [{"ipBlock": {"cidr": "10.0.0.0/8"}}]},
        "monitoring": MONITORING,
    }
    first = server.deploy("full", release)
    full = server.deploy("full", release, **values, autoscaling={"kind": "keda"})
    check_pods_are_admitted(server, "full", full, 2)
    added = {key.split("/")[0] for key in full.keys() - first.keys() if "sh.helm" not in key}
    assert added == {"ScaledObject", "ServiceMonitor", "PrometheusRule", "ConfigMap", "Ingress"}
    assert f"Deployment/{full[f'ScaledObject/{name}-worker']['spec']['scaleTargetRef']['name']}" in full
    backend = full[f"Ingress/{name}-api"]["spec"]["rules"][0]["http"]["paths"][0]["backend"]["service"]
    assert backend["port"]["name"] == full[f"Service/{backend['name']}"]["spec"]["ports"][0]["name"]

    scaled = server.deploy("full", release, **values, autoscaling={"kind": "hpa"})
    assert scaled[f"HorizontalPodAutoscaler/{name}-worker"]["spec"]["minReplicas"] == 1
    assert f"ScaledObject/{name}-worker" not in scaled

    server.helm("full", "rollback", release, "1")
    back = server.objects("full")
    assert [it["spec"] for it in workloads(back)] == [it["spec"] for it in workloads(first)]
    assert back[f"Secret/{name}"]["data"] == first[f"Secret/{name}"]["data"]
