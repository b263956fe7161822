# The demo table beside Grafana:  PGSEARCH_PASSWORD=... docker compose up
# Then open http://127.0.0.1:3000 and log in as admin with that password.
services:
  pgsearch:
    build: .
    command: [demo]
    environment:
      PGSEARCH_PASSWORD: ${PGSEARCH_PASSWORD:?choose a password and set PGSEARCH_PASSWORD to it}
    ports:
      - 127.0.0.1:5433:5433
    volumes:
      - data:/data
    stop_grace_period: 30s

  grafana:
    image: grafana/grafana:12.2.0
    depends_on:
      pgsearch:
        condition: service_healthy
    environment:
      PGSEARCH_ADDRESS: pgsearch:5433
      PGSEARCH_USER: pgsearch
      PGSEARCH_PASSWORD: ${PGSEARCH_PASSWORD}
      GF_SECURITY_ADMIN_PASSWORD: ${PGSEARCH_PASSWORD}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/logs.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro

volumes:
  data:
