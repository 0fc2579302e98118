apiVersion: 1
providers:
  - {name: eventvol, type: file, options: {path: /etc/dashboards}}
