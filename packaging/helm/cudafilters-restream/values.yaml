# docs/deploying.md explains these, and ../example.yaml has some cameras.

# No image is published. Build the Containerfile, and push it to a registry of your own.
image: localhost/gst-cudafilters:latest
imagePullSecrets: []

# The keys of the key file's [server] and [defaults]. A `password` goes into a Secret.
server: {}
defaults: {}

# Each group is one pod:
#
#   NAME:
#     cameras:
#       NAME: {the keys of [camera NAME]}
#     pod: {keys that replace those of `pod` below}
#     secretSettings: false    # true keeps the group's whole key file in its Secret
groups: {}

# A Secret of your own. Each of its keys is a file in /passwords, for `password-file` to name.
existingSecret: ""

# A change to any of these restarts the pods that it applies to.
pod:
  # 0 runs the group on the CPU.
  gpus: 1
  gpuResource: nvidia.com/gpu
  runtimeClassName: ""
  # In an IPv6 cluster this is "::".
  address: 0.0.0.0
  # How long a pod stays on a node that has stopped answering. Kubernetes would wait 300 s.
  failoverSeconds: 30
  resources:
    requests:
      cpu: 1
      memory: 1Gi
  # OpenShift chooses the user itself, so set this to null there.
  runAsUser: 10001
  priorityClassName: ""
  nodeSelector: {}
  affinity: {}
  tolerations: []
  annotations: {}
  volumes: []
  volumeMounts: []

# Each camera has a Service of this kind.
service:
  type: ClusterIP
  annotations: {}

metrics:
  # The prometheus.io annotations on each pod.
  annotations: true
  # A PodMonitor, which needs the Prometheus Operator.
  podMonitor: false
  podMonitorLabels: {}
