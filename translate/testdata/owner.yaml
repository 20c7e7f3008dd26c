---
ignore_port_in_host_matching: true
name: outbound
response_headers_to_remove:
- retrymesh-retry
- retrymesh-wait
- retrymesh-excused
- retrymesh-silent
virtual_hosts:
- domains:
  - api
  include_is_timeout_retry_header: true
  include_request_attempt_count: true
  name: api
  routes:
  - match:
      headers:
      - name: grpc-timeout
        present_match: false
      - invert_match: true
        name: retrymesh-timeout
        range_match:
          end: "850"
        treat_missing_header_as_empty: true
      - name: :method
        string_match:
          safe_regex:
            regex: GET|HEAD
      safe_regex:
        regex: /quotes/[^/]+
    metadata:
      filter_metadata:
        retrymesh.attempt:
          settings: callee=api min_attempt=10 try=300 attempts=3 max_body=1048576
            backoff_base=25 backoff_max=250 statuses=[502,503,504] earn=1000 burst=10
            initial=10 allowed=850
    name: quote
    request_body_buffer_limit: "1048576"
    request_headers_to_add:
    - append_action: OVERWRITE_IF_EXISTS_OR_ADD
      header:
        key: retrymesh-timeout
        value: "850"
    route:
      cluster: api
      retry_policy:
        host_selection_retry_max_attempts: "64"
        num_retries: 2
        per_try_timeout: 0.300s
        rate_limited_retry_back_off:
          max_interval: 31536000s
          reset_headers:
          - name: retrymesh-wait
        retriable_headers:
        - name: retrymesh-retry
          present_match: true
        retry_back_off:
          base_interval: 0.025s
          max_interval: 0.250s
        retry_host_predicate:
        - name: previous_hosts
          typed_config:
            '@type': type.googleapis.com/envoy.extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate
        retry_on: connect-failure,reset,retriable-headers
      timeout: 0.850s
      upgrade_configs:
      - enabled: false
        upgrade_type: websocket
    typed_per_filter_config:
      retrymesh.attempt:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config: {}
  - match:
      headers:
      - name: grpc-timeout
        present_match: false
      - name: retrymesh-timeout
        range_match:
          end: "850"
          start: "425"
      - invert_match: true
        name: retrymesh-timeout
        string_match:
          prefix: +
        treat_missing_header_as_empty: true
      - name: :method
        string_match:
          safe_regex:
            regex: GET|HEAD
      safe_regex:
        regex: /quotes/[^/]+
    metadata:
      filter_metadata:
        retrymesh.attempt:
          settings: callee=api min_attempt=10 try=300 attempts=3 max_body=1048576
            backoff_base=25 backoff_max=250 statuses=[502,503,504] earn=1000 burst=10
            initial=10
    name: quote
    request_body_buffer_limit: "1048576"
    route:
      cluster: api
      retry_policy:
        host_selection_retry_max_attempts: "64"
        num_retries: 2
        per_try_timeout: 0.300s
        rate_limited_retry_back_off:
          max_interval: 31536000s
          reset_headers:
          - name: retrymesh-wait
        retriable_headers:
        - name: retrymesh-retry
          present_match: true
        retry_back_off:
          base_interval: 0.025s
          max_interval: 0.250s
        retry_host_predicate:
        - name: previous_hosts
          typed_config:
            '@type': type.googleapis.com/envoy.extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate
        retry_on: connect-failure,reset,retriable-headers
      timeout: 0.850s
      upgrade_configs:
      - enabled: false
        upgrade_type: websocket
    typed_per_filter_config:
      retrymesh.attempt:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config: {}
      retrymesh.shorten:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config: {}
  - match:
      headers:
      - name: :method
        string_match:
          safe_regex:
            regex: GET|HEAD
      safe_regex:
        regex: /quotes/[^/]+
    metadata:
      filter_metadata:
        retrymesh.attempt:
          settings: callee=api min_attempt=10 try=300 attempts=3 max_body=1048576
            backoff_base=25 backoff_max=250 statuses=[502,503,504] earn=1000 burst=10
            initial=10 full=1
        retrymesh.call:
          settings: callee=api min_attempt=10 try=300 timeout=850
    name: quote
    request_body_buffer_limit: "1048576"
    route:
      cluster: api
      retry_policy:
        host_selection_retry_max_attempts: "64"
        num_retries: 2
        per_try_timeout: 0.300s
        rate_limited_retry_back_off:
          max_interval: 31536000s
          reset_headers:
          - name: retrymesh-wait
        retriable_headers:
        - name: retrymesh-retry
          present_match: true
        retry_back_off:
          base_interval: 0.025s
          max_interval: 0.250s
        retry_host_predicate:
        - name: previous_hosts
          typed_config:
            '@type': type.googleapis.com/envoy.extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate
        retry_on: connect-failure,reset,retriable-headers
      timeout: 0.850s
      upgrade_configs:
      - enabled: false
        upgrade_type: websocket
    typed_per_filter_config:
      retrymesh.attempt:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config: {}
      retrymesh.call:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config: {}
  - match:
      prefix: /
    metadata:
      filter_metadata:
        retrymesh.attempt:
          settings: callee=api min_attempt=10 full=1
        retrymesh.call:
          settings: callee=api min_attempt=10 timeout=850 undeclared=1
    name: '*'
    route:
      cluster: api
      timeout: 0.850s
      upgrade_configs:
      - enabled: false
        upgrade_type: websocket
    typed_per_filter_config:
      retrymesh.attempt:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config: {}
      retrymesh.call:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config: {}
---
circuit_breakers:
  thresholds:
  - max_connections: 2147483647
    max_pending_requests: 2147483647
    max_requests: 4
    retry_budget:
      budget_percent:
        value: 10
      min_retry_concurrency: 10
common_lb_config:
  healthy_panic_threshold: {}
  update_merge_window: 0s
connect_timeout: 1s
eds_cluster_config:
  eds_config:
    ads: {}
    initial_fetch_timeout: 0s
    resource_api_version: V3
lb_policy: LEAST_REQUEST
name: api
outlier_detection:
  base_ejection_time: 30s
  consecutive_5xx: 5
  enforcing_success_rate: 0
  interval: 1s
  max_ejection_percent: 50
  max_ejection_time: 30s
type: EDS
typed_extension_protocol_options:
  envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
    '@type': type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
    explicit_http_config:
      http_protocol_options:
        enable_trailers: true
    outlier_detection:
      error_matcher:
        or_match:
          rules:
          - http_response_headers_match:
              headers:
              - name: :status
                range_match:
                  end: "600"
                  start: "500"
              - name: retrymesh-excused
                present_match: false
              - invert_match: true
                name: retrymesh-outcome
                string_match:
                  exact: capacity
                treat_missing_header_as_empty: true
          - http_response_headers_match:
              headers:
              - name: grpc-status
                string_match:
                  safe_regex:
                    regex: 2|4|12|13|14|15
              - name: retrymesh-excused
                present_match: false
---
cluster_name: api
endpoints:
- lb_endpoints:
  - endpoint:
      address:
        socket_address:
          address: 127.0.0.1
          port_value: 8080
