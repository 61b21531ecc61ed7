# Needs the KubeRay operator.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: lookalike-ray
spec:
  headGroupSpec:
    rayStartParams: {num-cpus: "0"}
    template:
      spec:
        enableServiceLinks: false
        securityContext: {runAsNonRoot: true, fsGroup: 1000}
        containers:
          - name: ray-head
            image: lookalike:0.1.0
            envFrom:
              - configMapRef: {name: lookalike}
              - secretRef: {name: lookalike}
            resources:
              requests: {cpu: "1", memory: 4Gi}
              limits: {memory: 4Gi}
            volumeMounts:
              - {name: data, mountPath: /data}
        volumes:
          - name: data
            persistentVolumeClaim: {claimName: lookalike-data}
  workerGroupSpecs:
    - groupName: gpu
      replicas: 2
      minReplicas: 1
      maxReplicas: 8
      rayStartParams: {}
      template:
        spec:
          enableServiceLinks: false
          securityContext: {runAsNonRoot: true, fsGroup: 1000}
          containers:
            - name: ray-worker
              image: lookalike:0.1.0
              envFrom:
                - configMapRef: {name: lookalike}
                - secretRef: {name: lookalike}
              env:  # KubeRay's init container, which waits for the head, gets these and no envFrom.
                - name: RAY_AUTH_TOKEN
                  valueFrom:
                    secretKeyRef: {name: lookalike, key: RAY_AUTH_TOKEN}
              resources:
                # The cores decode images, and the GPU waits if there are too few.
                limits: {cpu: "16", memory: 32Gi, nvidia.com/gpu: "1"}
              volumeMounts:
                - {name: data, mountPath: /data}
          volumes:
            - name: data
              persistentVolumeClaim: {claimName: lookalike-data}
