apiVersion: apps/v1
kind: Deployment
metadata: {name: eventvol}
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/component: server}
  template:
    metadata:
      labels: {app.kubernetes.io/component: server}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: server}
      containers:
        - name: eventvol
          args: [serve, --no-jobs]
          ports:
            - {name: grpc, containerPort: 50051}
          lifecycle:
            preStop: # lets the Service stop sending calls before the ports close
              sleep: {seconds: 5}
---
apiVersion: v1
kind: Service
metadata: {name: eventvol}
spec:
  selector: {app.kubernetes.io/component: server}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: tls}
    - {name: https, port: 8080, targetPort: https, appProtocol: https}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: eventvol}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: server}
