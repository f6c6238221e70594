# Values for Dask's `daskhub` chart: JupyterHub with Dask Gateway.
# Put your registry in place of registry.example.org. Secrets go in ../secrets/helm.yaml.
jupyterhub:
  proxy:
    service:
      type: ClusterIP  # use kubectl port-forward, or add an ingress with TLS
  hub:
    config:
      JupyterHub:
        authenticator_class: github  # the chart's default takes any password
      GitHubOAuthenticator:
        allowed_users: []  # nobody, until you list them
    loadRoles:  # without these, the gateway refuses a notebook's token
      user:
        scopes: [self, "access:services!service=dask-gateway"]
      server:
        scopes: ["users:activity!user", "access:servers!server", "access:services!service=dask-gateway"]
  singleuser:
    image: &image
      name: registry.example.org/mirdist
      tag: latest
    cmd: jupyterhub-singleuser
    extraEnv: &no-message-log
      DASK_DISTRIBUTED__ADMIN__LOW_LEVEL_LOG_LENGTH: "0"
    memory: {guarantee: 2G, limit: 4G}
    networkPolicy:
      egress:  # notebooks must reach the gateway's proxy
        - to:
            - podSelector:
                matchLabels: {app.kubernetes.io/name: dask-gateway}

dask-gateway:
  gateway:
    auth:
      type: jupyterhub
    backend:
      image: *image
      environment: *no-message-log
      scheduler:
        memory: {request: 2G, limit: 8G}
      worker:
        cores: {request: 1, limit: 1}
        memory: {request: 4G, limit: 4G}
    extraConfig:
      commands: |  # the gateway's defaults name programs that Dask no longer installs
        c.ClusterConfig.scheduler_cmd = ["dask", "scheduler"]
        c.ClusterConfig.worker_cmd = ["dask", "worker"]
      limits: |
        c.ClusterConfig.cluster_max_cores = 257
        c.ClusterConfig.idle_timeout = 1800
  traefik:
    service:
      type: ClusterIP
