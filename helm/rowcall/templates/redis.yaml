{{- if not .Values.redis.urlSecret }}
{{- $self := list . "redis" }}
apiVersion: v1
kind: Service
metadata: {{- include "rowcall.metadata" $self | nindent 2 }}
spec:
  selector: {{- include "rowcall.selector" $self | nindent 4 }}
  ports:
    - { name: redis, port: 6379, targetPort: redis }
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "rowcall.metadata" $self | nindent 2 }}
spec:
  replicas: 1
  {{- /* Two behind one Service would part the workers from the leader. */}}
  strategy: { type: Recreate }
  selector:
    matchLabels: {{- include "rowcall.selector" $self | nindent 6 }}
  template:
    metadata:
      labels: {{- include "rowcall.selector" $self | nindent 8 }}
    spec:
      {{- include "rowcall.restrictedPod" 999 | nindent 6 }}
      {{- include "rowcall.pullSecrets" . | nindent 6 }}
      containers:
        - name: redis
          image: {{ quote .Values.redis.image }}
          command: [redis-server, --save, "", --requirepass, $(REDIS_PASSWORD)]
          {{- include "rowcall.restrictedContainer" . | nindent 10 }}
          resources: {{- toYaml .Values.redis.resources | nindent 12 }}
          env: {{- include "rowcall.secretVariable" (list "REDIS_PASSWORD" (include "rowcall.secret" .) "redis-password") | nindent 12 }}
          ports:
            - { name: redis, containerPort: 6379 }
          readinessProbe:
            tcpSocket: { port: redis }
            periodSeconds: 5
{{- end }}
