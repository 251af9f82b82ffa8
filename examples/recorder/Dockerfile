# A recorder in a container. Build it in the project's folder; docs/recorder.md says how to run it.
FROM python:3.13-slim

COPY pyproject.toml README.md LICENSE NOTICE /project/
COPY src /project/src
COPY scenarios /project/scenarios
COPY docs /project/docs
RUN pip install --no-cache-dir --only-binary :all: '/project[recorder]' \
    && rm -r /project \
    && useradd --uid 10001 --no-create-home recorder \
    && install -d -o recorder -m 700 /data

USER 10001
# The ledger and the signing key are in this volume.
VOLUME /data
ENV XDG_CONFIG_HOME=/data/config XDG_STATE_HOME=/data/state
EXPOSE 8443
ENTRYPOINT ["agentboundary", "serve"]
CMD ["--ledger", "/data/ledger", "--policies", "/etc/agentboundary/policies.yaml", \
     "--tokens", "/etc/agentboundary/tokens", "--approver-tokens", "/etc/agentboundary/approvers", \
     "--http", "0.0.0.0:8443", "--tls-cert", "/etc/agentboundary/cert.pem", "--tls-key", "/etc/agentboundary/key.pem"]
