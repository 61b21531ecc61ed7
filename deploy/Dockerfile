# docker build -f deploy/Dockerfile -t lookalike:0.1.0 .
FROM python:3.14-slim AS build
COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
COPY workers /source/workers
COPY services /source/services
# KubeRay's probes ask Ray's dashboard agent, which is in ray[default].
RUN python -m venv /opt/lookalike \
    && /opt/lookalike/bin/pip install --no-cache-dir /source "ray[default]"

FROM python:3.14-slim
# PDF reports are set in the Noto fonts.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fonts-noto-cjk fonts-noto-core wget \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home lookalike \
    && install -d -o lookalike -g lookalike /data /models
COPY --from=build /opt/lookalike /opt/lookalike
ENV PATH=/opt/lookalike/bin:$PATH \
    HF_HOME=/models/hub \
    LOOKALIKE_CACHE=/models/converted \
    LOOKALIKE_HOME=/data/lookalike \
    RAY_USAGE_STATS_ENABLED=0
USER 1000
# The weights are part of the image, so a container starts without a connection.
RUN lookalike fetch marks preset:marks preset:distilled
ENV HF_HUB_OFFLINE=1
EXPOSE 50051 8080 9090
CMD ["lookalike", "serve", "--host", "0.0.0.0"]
