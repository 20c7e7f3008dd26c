# web calls api through its Envoy, once a second. The status page is at http://127.0.0.1:18001.
#
#   docker compose up --build
#   docker compose stop api      # and watch the retries, and then the budget
name: retrymesh

services:
  xds:
    build: ../..
    # --insecure is bearable only because port 18000 stays on Compose's own network.
    command: [serve, /etc/retrymesh/policy, --listen, "0.0.0.0:18000", --insecure, --http, "0.0.0.0:18001", --last-good, /var/lib/retrymesh]
    volumes:
      - ./policy:/etc/retrymesh/policy:ro # the folder: a mounted file would not follow an editor's rename
      - last-good:/var/lib/retrymesh
    ports: ["127.0.0.1:18001:18001"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, wget, -qO-, "http://127.0.0.1:18001/readyz"]
      interval: 2s

  web-bootstrap:
    build: ../..
    entrypoint: [sh, -c]
    command: ["xds bootstrap --service web --node-id web-1 --xds xds:18000 > /var/lib/retrymesh/envoy.yaml"]
    volumes: ["web-bootstrap:/var/lib/retrymesh"]

  web-proxy:
    image: envoyproxy/envoy:v1.40.2
    command: [envoy, -c, /etc/retrymesh/envoy.yaml, --concurrency, "2", --disable-hot-restart, --log-level, warn]
    volumes: ["web-bootstrap:/etc/retrymesh:ro"]
    depends_on:
      web-bootstrap: { condition: service_completed_successfully }
      xds: { condition: service_healthy }
    healthcheck:
      test: [CMD, bash, -c, 'exec 3<>/dev/tcp/127.0.0.1/9901 && printf "GET /ready HTTP/1.1\r\nHost: admin\r\n\r\n" >&3 && head -1 <&3 | grep -q " 200 "']
      interval: 2s

  web:
    image: busybox:1.37
    command: [sh, -c, "while sleep 1; do wget -qO- http://api/; done"]
    init: true
    environment:
      http_proxy: http://127.0.0.1:15001
    network_mode: service:web-proxy
    depends_on: # so it starts after its proxy, and stops before it
      web-proxy: { condition: service_healthy }

  api:
    image: busybox:1.37
    command: [sh, -c, "echo hello from api > /tmp/index.html && exec httpd -f -p 8080 -h /tmp"]
    init: true

volumes:
  last-good:
  web-bootstrap:
