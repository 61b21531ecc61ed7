apiVersion: apps/v1
kind: Deployment
metadata:
  name: lookalike-query
spec:
  selector:
    matchLabels: {app: lookalike-query}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app: lookalike-query}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false  # They would set LOOKALIKE_PORT to a URL.
      terminationGracePeriodSeconds: 40
      securityContext: {runAsNonRoot: true, fsGroup: 1000}
      containers:
        - name: server
          image: lookalike:0.1.0
          command: [lookalike, serve, --host, 0.0.0.0, --metrics-port, "9090", --cpus, "2"]
          env:
            # Clients then connect again, and so find the replicas that were added since.
            - {name: LOOKALIKE_CONNECTION_SECONDS, value: "120"}
          envFrom:
            - configMapRef: {name: lookalike}
            - secretRef: {name: lookalike}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: web, containerPort: 8080}
            - {name: metrics, containerPort: 9090}
          # The server answers no probe until it has answered a query.
          startupProbe: {grpc: {port: 50051}, periodSeconds: 2, failureThreshold: 150}
          readinessProbe: {grpc: {port: 50051}, periodSeconds: 5, timeoutSeconds: 5}
          livenessProbe: {tcpSocket: {port: 50051}, periodSeconds: 20}
          lifecycle:
            preStop:
              sleep: {seconds: 5}  # Until the Service has stopped sending new connections.
          resources:
            requests: {cpu: "2", memory: 3Gi}
            # A write may start a compaction in this container.
            limits: {memory: 12Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: lookalike-data}
---
apiVersion: v1
kind: Service
metadata:
  name: lookalike
spec:
  selector: {app: lookalike-query}
  ports:
    - {name: grpc, port: 50051, appProtocol: grpc}
    - {name: web, port: 8080, appProtocol: http}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: lookalike-query
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: lookalike-query}
  minReplicas: 2
  maxReplicas: 16
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: lookalike-query
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: lookalike-query}
