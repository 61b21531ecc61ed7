# One node. For shards and replicas over several, use Qdrant's own Helm chart.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: qdrant
spec:
  serviceName: qdrant
  selector:
    matchLabels: {app: qdrant}
  template:
    metadata:
      labels: {app: qdrant}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000}
      containers:
        - name: qdrant
          image: qdrant/qdrant:v1.21.0-unprivileged
          env:
            - {name: QDRANT__TELEMETRY_DISABLED, value: "true"}
            - name: QDRANT__SERVICE__API_KEY
              valueFrom:
                secretKeyRef: {name: lookalike, key: LOOKALIKE_QDRANT_KEY}
          ports:
            - {name: http, containerPort: 6333}
          readinessProbe: {httpGet: {path: /readyz, port: http}}
          resources:
            requests: {cpu: "2", memory: 4Gi}
          volumeMounts:
            - {name: storage, mountPath: /qdrant/storage}
  volumeClaimTemplates:
    - metadata:
        name: storage
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: qdrant
spec:
  selector: {app: qdrant}
  ports:
    - {name: http, port: 6333}
