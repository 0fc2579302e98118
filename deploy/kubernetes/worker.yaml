# A worker that is lost gives up its parts to the others, so workers need no disruption budget.
apiVersion: apps/v1
kind: Deployment
metadata: {name: eventvol-worker}
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/component: worker}
    spec:
      containers:
        - name: eventvol
          args: [worker]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: eventvol-worker}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: eventvol-worker}
  minReplicas: 1
  maxReplicas: 8
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
