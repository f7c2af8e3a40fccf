"""The alert rules, by promtool."""

import re

import yaml
from manual import section
from processes import ROOT, run

RULES, CASES = ROOT / "deploy/alerts.yaml", ROOT / "deploy/alerts.test.yaml"


def test_the_rules_pass_their_cases():
    run("promtool", "check", "rules", RULES)
    run("promtool", "test", "rules", CASES)


def test_each_alert_has_a_case_and_an_explanation():
    alerts = {rule["alert"] for rule in yaml.safe_load(RULES.read_text())["groups"][0]["rules"]}
    assert set(re.findall(r'alertname="(\w+)"', CASES.read_text())) == alerts
    assert set(re.findall(r"^\| `(\w+)`", section("operations.md", "Alerts"), re.MULTILINE)) == alerts
