"""The hub of deploy/, with Dask Gateway as one of its services."""

import os

load_subconfig(os.environ["DEPLOYED_CONFIG"])  # noqa: F821
c = get_config()  # noqa: F821
c.JupyterHub.services = [{"name": "dask-gateway", "api_token": os.environ["GATEWAY_TOKEN"]}]
may_use_it = "access:services!service=dask-gateway"
c.JupyterHub.load_roles = [
    {"name": "user", "scopes": ["self", may_use_it]},
    {"name": "server", "scopes": ["users:activity!user", "access:servers!server", may_use_it]},
]
c.Spawner.default_url = "/api"
c.Spawner.env_keep += [name for name in os.environ if name.startswith("OPENBLAS_")]
c.Spawner.args = ["--allow-root"]
c.Spawner.http_timeout = 120
