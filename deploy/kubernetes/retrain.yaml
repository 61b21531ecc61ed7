apiVersion: batch/v1
kind: CronJob
metadata:
  name: lookalike-retrain
spec:
  schedule: "0 4 * * 0"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 3  # Each try goes on where the last one stopped.
      template:
        spec:
          restartPolicy: Never
          enableServiceLinks: false
          securityContext: {runAsNonRoot: true, fsGroup: 1000}
          containers:
            - name: retrain
              image: lookalike:0.1.0
              command: [sh, -ec]
              args:
                - |
                  ray start --address=lookalike-ray-head-svc:6379 --num-cpus=0 --num-gpus=0
                  lookalike retrain /data/labels/queries.csv --preset distilled \
                    --ray lookalike-ray-head-svc:6379 --json
              envFrom:
                - configMapRef: {name: lookalike}
                - secretRef: {name: lookalike}
              resources:
                requests: {cpu: "2", memory: 8Gi}
              volumeMounts:
                - {name: data, mountPath: /data}
          volumes:
            - name: data
              persistentVolumeClaim: {claimName: lookalike-data}
