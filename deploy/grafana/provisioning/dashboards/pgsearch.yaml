apiVersion: 1
providers:
  - name: pgsearch
    type: file
    options:
      path: /etc/grafana/dashboards
