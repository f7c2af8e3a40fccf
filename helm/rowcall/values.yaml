# docs/kubernetes.md explains these, and values.schema.json checks them.

image:
  # None is published: build deploy/Dockerfile, and name the result here.
  repository: rowcall
  # By default the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# The text of rowcall.toml: --set-file config=rowcall.toml
config: ""

# A Secret with `token`, and for the bundled servers `postgres-password` and `redis-password`, of letters and digits
# only. Without one, they are generated at the first install.
existingSecret: ""

# Variables of coordinators and workers alike, such as ROWCALL_LOG and OTEL_*. They replace the chart's own.
env: {}

coordinator:
  # More than one needs files.s3, or files.accessMode ReadWriteMany.
  replicas: 1
  resources:
    requests: { cpu: 500m, memory: 512Mi }
    limits: { memory: 2Gi }
  # For a cloud role that opens the bucket.
  serviceAccountAnnotations: {}
  # The size of TMPDIR, which holds tables while they are uploaded.
  scratchSize: 10Gi
  env: {}
  # Secrets whose every key becomes a variable, such as AWS_SECRET_ACCESS_KEY.
  envSecrets: []
  volumes: []
  volumeMounts: []
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

worker:
  # Without autoscaling.
  replicas: 2
  # The most calls in flight in one worker, for each model or tool.
  slots: 2000
  # How long a worker may drain. With 0, the longest `timeout_seconds` of the configuration, at least 900, plus 30.
  graceSeconds: 0
  resources:
    requests: { cpu: 500m, memory: 1Gi }
    # The CPU limit also bounds the Python calls and the parsers that run at a time, and so their memory.
    limits: { cpu: "2", memory: 4Gi }
  # The size of TMPDIR, with its copies of datasets, and of HOME, with its local models.
  scratchSize: 10Gi
  env: {}
  # Secrets whose every key becomes a variable, such as OPENAI_API_KEY.
  envSecrets: []
  volumes: []
  volumeMounts: []
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

autoscaling:
  # none, keda or hpa
  kind: none
  # An HPA keeps at least one.
  minWorkers: 0
  maxWorkers: 20
  # How long fewer workers must have been enough before some are stopped.
  cooldownSeconds: 300

files:
  # s3://BUCKET/PREFIX. Without it, files are on a volume.
  s3: ""
  existingClaim: ""
  # With existingClaim, say here what that claim has.
  accessMode: ReadWriteOnce
  storageClass: ""
  size: 20Gi

postgres:
  # A Secret whose `url` is that of your own Postgres. Without one, the chart runs the one below.
  urlSecret: ""
  image: pgvector/pgvector:0.8.1-pg17
  storageClass: ""
  size: 20Gi
  resources:
    requests: { cpu: 250m, memory: 512Mi }
    limits: { memory: 2Gi }

redis:
  # A Secret whose `url` is that of your own Redis. Without one, the chart runs the one below.
  urlSecret: ""
  image: redis:8.2-alpine
  resources:
    requests: { cpu: 100m, memory: 128Mi }
    limits: { memory: 1Gi }

# The API and the console.
service:
  type: ClusterIP
  port: 7070
  annotations: {}

ingress:
  # Without one, there is no Ingress.
  host: ""
  className: ""
  # Without one, the controller's own certificate.
  tlsSecret: ""
  annotations: {}

networkPolicy:
  enabled: true
  # Who may reach the API, beside the workers. If empty, anyone: it asks for a key.
  apiFrom: []
  # Who may reach the metrics, which ask for none: Prometheus and KEDA.
  metricsFrom:
    - namespaceSelector: {}
  # Beside DNS and the release's own pods: your Postgres, Redis, S3 and collector.
  coordinatorEgress:
    - {}
  # The same for workers: providers, tools, your Redis and collector. By default all but clouds' metadata services.
  workerEgress:
    - to:
        - namespaceSelector: {}
        - ipBlock: { cidr: 0.0.0.0/0, except: [169.254.0.0/16] }
        - ipBlock: { cidr: "::/0", except: ["fe80::/10", "fd00:ec2::/32"] }

monitoring:
  # These two need the Prometheus Operator.
  serviceMonitor: false
  alerts: false
  # The labels by which your Prometheus selects them.
  labels: {}
  # A ConfigMap for Grafana's sidecar.
  dashboard: false
