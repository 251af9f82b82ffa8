"""Moto's S3 server on loopback, with dummy keys. It counts the bytes that it sends to each key."""

import logging
import os
import re
import threading
from collections import Counter
from contextlib import contextmanager
from types import SimpleNamespace
from unittest.mock import patch

import boto3
from moto.server import DomainDispatcherApplication, create_backend_app
from s3fs import S3FileSystem
from werkzeug.serving import make_server


@contextmanager
def running_store(cluster=None):
    """Yields a boto3 `client` for the empty bucket `evidence`, and the counter `sent`.

    Meanwhile this process and its children have the key `client`, and the cluster's workers the key `worker`.
    """
    moto, sent, counting = DomainDispatcherApplication(create_backend_app), Counter(), threading.Lock()

    def application(request, start_response):
        body = b"".join(moto(request, start_response))
        with counting:
            sent[re.search(r"Credential=(\w+)", request["HTTP_AUTHORIZATION"])[1]] += len(body)
        return [body]

    def use_store(settings):  # nested, so that Dask sends its code and a worker need not import this file
        for name in [name for name in os.environ if name.upper().startswith(("AWS_", "FSSPEC_"))]:
            del os.environ[name]
        os.environ.update(settings)
        S3FileSystem.clear_instance_cache()  # an instance keeps the settings that it first met

    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    server = make_server("127.0.0.1", 0, application, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        with patch.dict(os.environ):
            use_store(_settings(server.port, "client"))
            if cluster:
                with cluster.get_client() as workers:
                    workers.run(use_store, _settings(server.port, "worker"))
            client = boto3.Session().client("s3")
            client.create_bucket(Bucket="evidence")
            yield SimpleNamespace(client=client, sent=sent)
            for item in client.list_objects_v2(Bucket="evidence").get("Contents", ()):
                client.delete_object(Bucket="evidence", Key=item["Key"])  # moto's state outlives a server
    finally:
        server.shutdown()
        server.server_close()


def _settings(port, key):
    return {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": key,
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "FSSPEC_CONFIG_DIR": os.devnull,
        "no_proxy": "127.0.0.1",
    }
