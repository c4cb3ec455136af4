"""deploy/nginx.conf in a real nginx."""

import pytest

from bench.nginx import restart_in_turn

pytestmark = pytest.mark.system


def test_no_request_is_lost_or_sent_twice_while_each_replica_restarts():
    verdicts, orders = restart_in_turn(rounds=1)
    assert orders > 0
    assert verdicts == {"whole": orders}
