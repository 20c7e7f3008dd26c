# Written by: xds bootstrap --service web --node-id web-1
admin:
  address:
    socket_address:
      address: 127.0.0.1
      port_value: 9901
dynamic_resources:
  ads_config:
    api_type: GRPC
    grpc_services:
    - envoy_grpc:
        cluster_name: _xds
        retry_policy:
          retry_back_off:
            base_interval: 0.250s
            max_interval: 2s
    set_node_on_first_message_only: true
    transport_api_version: V3
  cds_config:
    ads: {}
    initial_fetch_timeout: 0s
    resource_api_version: V3
  lds_config:
    ads: {}
    initial_fetch_timeout: 0s
    resource_api_version: V3
layered_runtime:
  layers:
  - name: retrymesh
    static_layer:
      re2.max_program_size.error_level: 10000
node:
  cluster: web
  id: web-1
static_resources:
  clusters:
  - common_lb_config:
      healthy_panic_threshold:
        value: 1
      update_merge_window: 0s
    connect_timeout: 2s
    load_assignment:
      cluster_name: _xds
      endpoints:
      - lb_endpoints:
        - endpoint:
            address:
              socket_address:
                address: 127.0.0.1
                port_value: 18000
    name: _xds
    outlier_detection:
      base_ejection_time: 5s
      consecutive_5xx: 1
      interval: 1s
      max_ejection_percent: 100
      max_ejection_time: 5s
    typed_extension_protocol_options:
      envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
        '@type': type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
        explicit_http_config:
          http2_protocol_options:
            connection_keepalive:
              interval: 5s
              timeout: 3s
stats_config:
  histogram_bucket_settings:
  - buckets:
    - 0.5
    - 1
    - 2
    - 3
    - 5
    - 7
    - 10
    - 15
    - 25
    - 35
    - 50
    - 70
    - 100
    - 140
    - 190
    - 250
    - 350
    - 500
    - 700
    - 850
    - 1000
    - 1400
    - 1900
    - 2500
    - 3500
    - 5000
    - 7000
    - 10000
    - 15000
    - 30000
    - 60000
    - 300000
    - 600000
    - 1800000
    - 3600000
    match:
      suffix: .upstream_rq_time
stats_sinks:
- name: envoy.stat_sinks.metrics_service
  typed_config:
    '@type': type.googleapis.com/envoy.config.metrics.v3.MetricsServiceConfig
    grpc_service:
      envoy_grpc:
        cluster_name: _xds
    histogram_emit_mode: HISTOGRAM
    report_counters_as_deltas: true
    transport_api_version: V3
