"""Runs the app on waitress."""

from waitress.server import create_server

from _soma.config import Config
from _soma.serve import logs
from _soma.serve.app import create_app
from _soma.settings.declare import ConfigError


def serve(config: Config) -> int:
    logs.configure()
    app = create_app(config)
    try:
        server = create_server(
            app,
            host=config.proxy_host,
            port=config.proxy_port,
            threads=config.max_concurrency + 8,
            connection_limit=4 * config.max_concurrency + 100,
            asyncore_use_poll=True,
            channel_request_lookahead=1,
            ident="soma",
        )
    except (OSError, ValueError) as error:
        raise ConfigError([f"Cannot listen on PROXY_HOST:PROXY_PORT ({config.proxy_port}): {error}."]) from None
    logs.log.info("soma is listening on http://%s:%d/v1", config.proxy_host, config.proxy_port)
    server.run()
    return 0
