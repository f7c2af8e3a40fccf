apiVersion: v2
name: rowcall
description: Runs an LLM prompt, an agent or a workflow for every row of a dataset
version: 0.1.0
appVersion: 0.1.0
# The preStop hook's `sleep` came with 1.30.
kubeVersion: ">=1.30.0-0"
