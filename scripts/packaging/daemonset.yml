# A flight recorder on each node. Set `image` to your build of the Containerfile beside this.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: ebprof
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: ebprof}
  template:
    metadata:
      labels: {app.kubernetes.io/name: ebprof}
    spec:
      # The names of containers and pods are read from the node's files, through its process 1.
      hostPID: true
      automountServiceAccountToken: false
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{operator: Exists}]
      containers:
        - name: ebprof
          image: ebprof
          args: [record, --all, --rotate, 5m, -o, /var/lib/ebprof, --node, $(NODE)]
          env:
            - name: NODE
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          securityContext: {privileged: true, readOnlyRootFilesystem: true}
          resources:
            requests: {cpu: 20m, memory: 128Mi}
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: recordings, mountPath: /var/lib/ebprof}
      volumes:
        - name: recordings
          hostPath: {path: /var/lib/ebprof, type: DirectoryOrCreate}
