# Every pod also reads the secret "lookalike", with the keys LOOKALIKE_TOKEN, LOOKALIKE_QDRANT_KEY
# and RAY_AUTH_TOKEN. docs/operations.md shows how to make it.
apiVersion: v1
kind: ConfigMap
metadata:
  name: lookalike
data:
  LOOKALIKE_QDRANT: http://qdrant:6333
  RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER: "1"
---
# Holds the collections in /data/lookalike, and here also /data/images and /data/labels.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: lookalike-data
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 100Gi
