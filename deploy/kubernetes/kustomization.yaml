# Needs a PostgreSQL database and two secrets: see docs/operations.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [server.yaml, worker.yaml]
labels:
  - pairs: {app.kubernetes.io/name: eventvol}
    includeSelectors: true
patches:
  - path: pod.yaml
    target: {kind: Deployment}
images:
  - {name: eventvol, newName: registry.example.com/eventvol, newTag: set-me}
