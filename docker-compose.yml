# Labboard, PostgreSQL, and Caddy for HTTPS. Put LABBOARD_DOMAIN and POSTGRES_PASSWORD in .env,
# then: docker compose up -d --build. See docs/deploying.md.

x-proxy-network: &proxy-network ${PROXY_NETWORK:-172.29.77.0/24}
x-service: &service
  restart: unless-stopped
  stop_grace_period: 30s # the app takes up to 25 s to finish the uploads under way
  logging:
    driver: local # rotates, which Docker's default does not

services:
  app:
    <<: *service
    build: .
    init: true
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    volumes:
      - /tmp # on disk, since an import may be large; nothing in it needs keeping
    environment:
      LABBOARD_BASE_URL: https://${LABBOARD_DOMAIN:?put the site's host name in .env}
      LABBOARD_DATABASE_URL: postgresql://labboard@database/labboard
      # Apart from the URL, where some characters would need escaping.
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?put a random password in .env}
      LABBOARD_TRUSTED_PROXIES: *proxy-network
      LABBOARD_ADMIN_TOKEN: ${LABBOARD_ADMIN_TOKEN:-}
      LABBOARD_THROTTLE: ${LABBOARD_THROTTLE:-}
      LABBOARD_SMTP_URL: ${LABBOARD_SMTP_URL:-}
      LABBOARD_MAIL_FROM: ${LABBOARD_MAIL_FROM:-}
      LABBOARD_OIDC_ISSUER: ${LABBOARD_OIDC_ISSUER:-}
      LABBOARD_OIDC_CLIENT_ID: ${LABBOARD_OIDC_CLIENT_ID:-}
      LABBOARD_OIDC_CLIENT_SECRET: ${LABBOARD_OIDC_CLIENT_SECRET:-}
    networks: [proxy, database]
    depends_on:
      database:
        condition: service_healthy

  database:
    <<: *service
    image: postgres:17
    command: [postgres, -c, max_connections=200] # a replica opens up to 20
    environment:
      POSTGRES_USER: labboard
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    networks: [database]
    healthcheck:
      # Over TCP: the server that sets up a new volume listens only on a socket, and then stops.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, labboard]
      interval: 5s
      retries: 24

  proxy:
    <<: *service
    image: caddy:2
    ports: ["80:80", "443:443", "443:443/udp"]
    environment:
      LABBOARD_DOMAIN: ${LABBOARD_DOMAIN}
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    networks: [proxy]
    depends_on: [app]

networks:
  proxy:
    ipam:
      config:
        - subnet: *proxy-network
  database:
    internal: true

volumes:
  database:
  certificates:
