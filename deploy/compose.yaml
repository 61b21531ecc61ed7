# Set IMAGES to a folder of images or offices' files,
# and LOOKALIKE_TOKEN, QDRANT_KEY and RAY_AUTH_TOKEN to secrets. Then:
#   docker compose up --detach
#   docker compose exec ray lookalike index /images --ray auto
# LOOKALIKE_TOKEN only reads. For a program that writes:
#   docker compose exec server lookalike tokens create NAME --access read-write
name: lookalike

x-lookalike: &lookalike
  image: lookalike:0.1.0
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  depends_on: [qdrant]

x-environment: &environment
  LOOKALIKE_QDRANT: http://qdrant:6333
  LOOKALIKE_QDRANT_KEY: ${QDRANT_KEY:?}

services:
  qdrant:
    image: qdrant/qdrant:v1.21.0-unprivileged
    restart: unless-stopped
    environment:
      QDRANT__SERVICE__API_KEY: ${QDRANT_KEY:?}
      QDRANT__TELEMETRY_DISABLED: "true"
    volumes:
      - qdrant:/qdrant/storage

  ray:
    <<: *lookalike
    command: [ray, start, --head, --block, --include-dashboard=false, --disable-usage-stats]
    shm_size: 4gb
    environment:
      <<: *environment
      RAY_AUTH_TOKEN: ${RAY_AUTH_TOKEN:?}
      RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER: "1"
    volumes:
      - data:/data
      - ${IMAGES:?}:/images:ro

  server:
    <<: *lookalike
    command: [lookalike, serve, --host, 0.0.0.0, --metrics-port, "9090"]
    stop_grace_period: 30s
    environment:
      <<: *environment
      LOOKALIKE_TOKEN: ${LOOKALIKE_TOKEN:?}
    ports:
      - 127.0.0.1:50051:50051
      - 127.0.0.1:8080:8080
      - 127.0.0.1:9090:9090
    volumes:
      - data:/data

volumes:
  data:
  qdrant:
