# Only the hub is published, and only on this machine's loopback.
name: mirdist

x-node: &node
  image: mirdist
  pull_policy: never
  entrypoint: [/opt/mirdist/start.sh]
  secrets: [ca.pem, node.pem]
  restart: unless-stopped
  init: true
  environment: &environment
    DASK_SCHEDULER_ADDRESS: tls://scheduler:8786
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
    AWS_ENDPOINT_URL:

services:
  scheduler:
    <<: *node
    command: [scheduler]
  worker:
    <<: *node
    command: [worker]
    depends_on: [scheduler]
  hub:
    <<: *node
    command: [hub]
    secrets: [ca.pem, node.pem, hub-password]
    environment:
      <<: *environment
      MIRDIST_HUB_IP: 0.0.0.0
      MIRDIST_HUB_USERS: ${MIRDIST_HUB_USERS:?Name the people who may log in}
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["homes:/home/jovyan"]

volumes:
  homes:

secrets:
  ca.pem: {file: secrets/ca.pem}
  node.pem: {file: secrets/node.pem}
  hub-password: {file: secrets/hub-password}
