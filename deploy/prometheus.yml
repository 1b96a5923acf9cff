global:
  scrape_interval: 15s

scrape_configs:
  - job_name: stridewise
    static_configs:
      - targets: [stridewise:9464]
