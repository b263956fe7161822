apiVersion: 1
datasources:
  - name: pgsearch
    uid: pgsearch
    type: grafana-postgresql-datasource
    isDefault: true
    url: $PGSEARCH_ADDRESS
    user: $PGSEARCH_USER
    secureJsonData:
      password: $PGSEARCH_PASSWORD
    jsonData:
      database: pgsearch
      sslmode: disable
      postgresVersion: 1500
      timescaledb: false
      timeInterval: 1s
      maxOpenConns: 20
