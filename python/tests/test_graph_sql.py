"""`blkdat graph`, against SQL over Bitcoin Core's answers."""

import pytest
from sql_checks import command, database

NODES = ["mainnet", "testnet3", "regtest-edge", "regtest-pruned"]

# `share` is the exact proportion, which an edge may miss by `slack` satoshis of rounding.
MODEL = """
create macro vertex(address, script) as coalesce(address, 'script:' || lower(hex(script)));
create table senders as
    select txid, vertex(address, script_pubkey) as id, sum(value) as value
    from inputs join (select txid from transactions where not is_coinbase) using (txid)
    group by all;
create table receivers as
    select txid, vertex(address, script_pubkey) as id, sum(value) as value
    from outputs join (select txid from transactions where not is_coinbase) using (txid)
    where value > 0 or not (hex(script_pubkey) like '6A%' or octet_length(script_pubkey) > 10000)
    group by all;
create table shapes as
    select txid, height, input_value, fee, m, m * n > greatest({max_pairs}, m + n) as is_vertex
    from transactions
    join (select txid, count(*) as m from senders group by all) using (txid)
    join (select txid, count(*) as n from receivers group by all) using (txid);
create table model as
    select txid, height, s.id as src, r.id as dst, if(m = 1, 0, m) as slack,
        s.value * r.value // greatest(input_value, 1) as share
    from shapes join senders s using (txid) join receivers r using (txid) where not is_vertex
    union all
    select txid, height, id, 'tx:' || txid, 0, value
    from shapes join senders using (txid) where is_vertex
    union all
    select txid, height, 'tx:' || txid, id, 0, value
    from shapes join receivers using (txid) where is_vertex;
"""


@pytest.fixture
def graph(shared_data, tmp_path):
    """Runs the command on a node, and gives a database with its output and the model's."""

    def run(node, *flags, max_pairs=100):
        source = shared_data(f"nodes/{node}")
        db = database(source)
        command(
            tmp_path, "graph", source, "--out", tmp_path / "graph", "--max-pairs", max_pairs, *flags
        )
        for name in ("vertices", "edges"):
            db.read_parquet(str(tmp_path / "graph" / f"{name}.parquet")).create(name)
        db.execute(MODEL.format(max_pairs=max_pairs))
        return db

    return run


def assert_same(db, found, expected):
    found, expected = (sorted(db.sql(query).fetchall()) for query in (found, expected))
    assert found
    assert found == expected


def assert_none(db, query):
    assert db.sql(query).fetchall() == []


@pytest.mark.parametrize("max_pairs", [100, 0])
@pytest.mark.parametrize("node", NODES)
def test_each_transaction_is_shared_in_proportion_and_in_full(node, max_pairs, graph):
    db = graph(node, "--per-transaction", max_pairs=max_pairs)
    columns = "select txid, height, src, dst"
    assert_same(db, f"{columns} from edges", f"{columns} from model")
    assert_none(db, "from edges join model using (txid, src, dst) where abs(value - share) > slack")
    assert_same(
        db,
        "select txid, dst, sum(value) from edges where dst not like 'tx:%' group by all",
        "from receivers",
    )


@pytest.mark.parametrize("node", NODES)
def test_edges_add_up_the_transactions(node, graph):
    db = graph(node, "--memory-limit", "64K")
    assert_same(
        db,
        "select src, dst, transaction_count, first_height, last_height from edges",
        "select src, dst, count(*), min(height), max(height) from model group by all",
    )
    sums = "select src, dst, sum(share) as share, sum(slack) as slack from model group by all"
    assert_none(db, f"from edges join ({sums}) using (src, dst) where abs(value - share) > slack")
    for end, column in (("src", "sent"), ("dst", "received")):
        assert_same(
            db,
            f"select id, {column} from vertices where {column} != 0",
            f"select {end}, sum(value) as total from edges group by all having total != 0",
        )
    assert_same(db, "select sum(fees) from vertices", "select sum(fee) from transactions")
    assert_same(
        db,
        "select id, sent + fees from vertices where kind != 'transaction' and sent + fees > 0",
        "select id, sum(value) as total from senders group by all having total > 0",
    )


@pytest.mark.parametrize("node", ["mainnet", "testnet3", "regtest-edge"])
def test_vertices_give_the_nodes_balances(node, graph, shared_data):
    db = graph(node, max_pairs=4)
    balances = shared_data(f"nodes/{node}/expected/balances.parquet")
    assert_same(
        db,
        """select id, script_type, mined + received - sent - fees, first_height, last_height
           from vertices
           where kind != 'transaction' and id not like 'script:6a%' and length(id) <= 20007""",
        f"""select vertex(address, script_pubkey), script_type, balance, first_height, last_height
            from '{balances}'""",
    )
    assert_none(db, "from vertices where kind = 'transaction' and received != sent + fees")


def test_a_list_of_addresses_keeps_the_edges_that_touch_it(graph, shared_data, tmp_path):
    db = database(shared_data("nodes/testnet3"))
    busiest = "select address from inputs where address is not null group by all"
    listed = [row[0] for row in db.sql(f"{busiest} order by count(*) desc, 1 limit 3").fetchall()]
    (tmp_path / "list.txt").write_text("\n".join(listed))
    db = graph("testnet3", "--addresses", tmp_path / "list.txt")
    assert_same(
        db,
        "select src, dst from edges",
        f"select distinct src, dst from model where src in {listed} or dst in {listed}",
    )
    assert_same(db, "select id from vertices", "select src from edges union select dst from edges")
    assert_same(db, "select id from vertices where fees is not null", f"select unnest({listed})")
