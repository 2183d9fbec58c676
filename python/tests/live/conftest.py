"""A node and a broker for the live tests."""

import shutil
from contextlib import ExitStack

import pytest
from live_parts import SERVERS, Broker, Follower
from support import give_up


@pytest.fixture
def node(running_node):
    """The node, with an empty mempool."""
    running_node.mine()
    return running_node


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    if not shutil.which("keytool"):
        give_up("needs Java for Kafka")
    try:
        broker = Broker(tmp_path_factory.mktemp("broker"))
    except SERVERS["UnavailableError"] as reason:
        give_up(f"needs Kafka: {reason}")
    with broker:
        yield broker


@pytest.fixture
def follow(node, tmp_path):
    """Starts a follower of the node, which is killed after the test."""
    with ExitStack() as stack:
        yield lambda *flags: stack.enter_context(Follower(tmp_path, *node.flags, *flags))
