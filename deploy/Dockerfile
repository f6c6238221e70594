# One image for the scheduler, the workers, the hub and its notebooks.
FROM python:3.12-slim
COPY pyproject.toml README.md LICENSE /src/
COPY mirdist /src/mirdist
RUN pip install --no-cache-dir "/src[s3,gcs]" "jupyterhub>=5.3" jupyterlab dask-gateway \
        configurable-http-proxy \
    && useradd --create-home --uid 1000 jovyan
COPY deploy/start.sh deploy/jupyterhub_config.py /opt/mirdist/
USER 1000
WORKDIR /home/jovyan
