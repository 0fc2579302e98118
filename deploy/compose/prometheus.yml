global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

# The dashboard and the alerts find the service by job names that begin with "eventvol".
scrape_configs:
  - job_name: eventvol
    scheme: https
    authorization: &token {credentials_file: /run/secrets/read-only-token}
    tls_config: &tls {ca_file: /run/secrets/tls.crt, server_name: eventvol}
    static_configs: [{targets: ["server:8080"]}]
  - job_name: eventvol-worker
    scheme: https
    authorization: *token
    tls_config: *tls
    dns_sd_configs: [{names: [worker], type: A, port: 8080}]
